// Package layering holds the test that keeps each package to the imports that its layer may have.
package layering
