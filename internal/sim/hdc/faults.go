package hdc

const (
	faultServerDown    = "server-down"
	faultNotListed     = "not-listed"
	faultUnauthorized  = "unauthorized"
	faultRefused       = "authorization-refused"
	faultStateReady    = "state-ready"
	faultStateUnknown  = "state-unknown"
	faultEstablishing  = "channel-being-established"
	faultToolTooOld    = "hdc-too-old"
	faultUSBAbnormal   = "usb-abnormal"
	faultSessionDead   = "session-dead"
	faultConnectFails  = "tconn-fails"
	faultShellHangs    = "shell-hangs"
	faultEmptyReply    = "empty-reply"
	faultCutShort      = "output-cut-short"
	faultNoise         = "noise"
	faultBabble        = "babble"
	faultMangled       = "newlines-mangled"
	faultTinyFrames    = "tiny-frames"
	faultLongHandshake = "long-handshake"
	faultOldWording    = "old-hdc-wording"
	faultTransferStops = "transfer-stops"
)

// Faults describes, by name, what can go wrong between a client and a phone.
var Faults = map[string]string{
	faultServerDown:    "the server hangs up on every client, until hdc start",
	faultNotListed:     "the phone is missing from the list, as without USB permissions",
	faultUnauthorized:  "the phone is Unauthorized and commands get E000002",
	faultRefused:       "the phone is Unauthorized and commands get E000003",
	faultStateReady:    "the phone is listed as Ready and takes no command",
	faultStateUnknown:  "the phone is listed as Unknown and takes no command",
	faultEstablishing:  "the phone is Connected but commands get E000004",
	faultToolTooOld:    "commands get E000001",
	faultUSBAbnormal:   "commands get E001003",
	faultSessionDead:   "a shell command runs, and the only reply is that the session is dead",
	faultConnectFails:  "tconn to the phone fails and leaves an Offline row",
	faultShellHangs:    "the phone is Connected but a shell command neither runs nor ends",
	faultEmptyReply:    "a shell command does not run and ends without output",
	faultCutShort:      "a shell command runs and only the first half of its output arrives",
	faultNoise:         "log lines come before and after the output of a shell command or a list",
	faultBabble:        "a shell command does not run and prints without end",
	faultMangled:       "every LF in a shell command's output becomes CRLF, which ruins an image read with cat",
	faultTinyFrames:    "a shell command's output arrives in frames of 1 to 7 bytes",
	faultLongHandshake: "the server greets with 108 bytes in place of 44",
	faultOldWording:    "an offline phone is refused in the words of an older hdc, with no code",
	faultTransferStops: "a file transfer fails",
}

// The server's own messages, misspellings included.
const (
	failUnknownKey = "[Fail]Not match target founded, check connect-key please"
	failOffline    = "[Fail][E001005] Device not found or connected"
	failOfflineOld = "[Fail]Device not founded or connected"
	failNeedKey    = "[Fail]ExecuteCommand need connect-key? please confirm a device by help info"
	failLinkLost   = "[Fail][E002106] Failed to communicate with daemon"
	failDead       = "[Fail]Bind tartget session is dead"
	failConnect    = "[Fail]Connect failed"

	noiseBefore = "[I][2024-05-28 20:15:45] HdcChannelBase::ReadStream begin\r\n"
	noiseAfter  = "[W][2024-05-28 20:15:46] FreeChannelContinue handle->data is nullptr\r\n"
)

// refusals are the faults under which a listed phone takes no command.
var refusals = []struct{ fault, state, message string }{
	{faultUnauthorized, stateUnauthorized, "[Fail][E000002]:The device unauthorized.\r\n" +
		"This server's public key is not set.\r\nPlease check for a confirmation dialog on your device.\r\n" +
		"Otherwise try 'hdc kill' if that seems wrong."},
	{faultRefused, stateUnauthorized, "[Fail][E000003]:The device unauthorized.\r\nThe user denied the access for the device."},
	{faultStateReady, "Ready", failOffline},
	{faultStateUnknown, "Unknown", failOffline},
	{faultEstablishing, stateConnected, "[Fail][E000004]:The communication channel is being established.\r\n" +
		"Please wait for several seconds and try again."},
	{faultToolTooOld, stateConnected, "[Fail][E000001]:The sdk hdc.exe version is too low, please upgrade to the latest version."},
	{faultUSBAbnormal, stateConnected, "[Fail][E001003] USB communication abnormal, please check the USB communication link."},
}
