package harmony

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

var (
	// These go by the message, not the path before it, which may hold any words.
	installed      = regexp.MustCompile(`(?m)(?:^|msg:)\s*install bundle successfully`)
	installRefused = regexp.MustCompile(`(?s)(?:^|\n|msg:)\s*error: *(.*)|\[Fail\](.*(?:E006001|Not any installation package).*)`)

	installAdvice = []struct{ sign, advice string }{
		{"9568297", "the app needs a newer system: select phones by API level, such as api=12.."},
		{"sign", "sign the app with a profile that lists this phone, and uninstall any copy that is signed otherwise"},
		{"downgrade", "uninstall the newer version first"},
	}
)

func (p *performance) install(ctx context.Context, files []string) error {
	switch {
	case !p.target.HasProgram():
		return hdc.ErrNoProgram
	case len(files) == 0:
		return fmt.Errorf("%w: no file to install: name a .hap", adapters.ErrUnsupported)
	}
	defer p.catalog.forgetAll()
	if len(files) == 1 && filepath.Ext(files[0]) == ".hap" {
		return p.judgeInstall(p.target.Install(ctx, files[0]))
	}
	return p.installTogether(ctx, files)
}

// installTogether goes through a folder on the phone. The hdc program may
// install an app's parts one by one, and takes only files with certain endings.
func (p *performance) installTogether(ctx context.Context, files []string) (err error) {
	folder := scratchPath("")
	defer func() { p.discard(ctx, folder, err) }()
	if _, err := p.ask(ctx, hdc.Cmd("mkdir", folder)); err != nil {
		return err
	}
	for i, file := range files {
		extension := filepath.Ext(file)
		if extension != ".hsp" && extension != ".app" {
			extension = ".hap"
		}
		if _, err := p.target.Send(ctx, file, fmt.Sprintf("%s/part%d%s", folder, i+1, extension)); err != nil {
			return err
		}
	}
	return p.judgeInstall(p.shell(ctx, (hdc.TransferTimeouts-1)*p.timeout, hdc.Cmd("bm install", "-p", folder)))
}

// judgeInstall demands the success text, since a failed install ends just as a good one does.
func (p *performance) judgeInstall(result hdc.Result, err error) error {
	output := head(result.Text())
	if refusal := installRefused.FindStringSubmatch(output); refusal != nil && (err == nil || errors.Is(err, hdc.ErrRefused)) && !installed.MatchString(output) {
		reason, _, _ := strings.Cut(refusal[1]+refusal[2], "AppMod finish")
		if strings.Contains(reason, "insufficient disk") {
			return fmt.Errorf("%w: its storage is full (%.300q): free some storage on the phone", adapters.ErrOutOfService, strings.Join(strings.Fields(reason), " "))
		}
		advice := "correct the package"
		for _, known := range installAdvice {
			if strings.Contains(reason, known.sign) {
				advice = known.advice
				break
			}
		}
		return fmt.Errorf("%w: the phone refused the install with %.300q: %s", adapters.ErrUnsupported, strings.Join(strings.Fields(reason), " "), advice)
	}
	if err := p.account(result, err); err != nil || installed.MatchString(output) {
		return err
	}
	return fmt.Errorf("the install %w: it printed %s", errNoSuccess, excerpt(output))
}
