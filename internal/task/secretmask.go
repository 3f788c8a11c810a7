package task

import "regexp"

// SecretMaskPattern finds what SecretMask makes.
var SecretMaskPattern = regexp.MustCompile(`‹secret:[^›]*›`)
