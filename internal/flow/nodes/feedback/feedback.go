// Package feedback holds the nodes that tell people something, and those for sound and pictures.
package feedback

import "github.com/phonefleet/phonefleet/internal/flow"

const category = "Feedback and media"

// Types describes them.
var Types = []flow.Type{
	toast, dynamicIsland, miniScreen, sendNotification, vibrate, textToSpeech, sayToFile, playMedia, recordAudio, capturePhoto, setWallpaper,
}
