package config

import (
	"os"
	"path/filepath"
	"strings"
)

// tidy gives one spelling to what people write in several ways.
func (c *Config) tidy() {
	for _, word := range []*string{&c.LogLevel, &c.LogFormat, &c.Provider, &c.ADBServer, &c.HDCServer} {
		*word = strings.ToLower(strings.TrimSpace(*word))
	}
	for _, path := range []*string{&c.DataDir, &c.TokenFile, &c.TLSCert, &c.TLSKey, &c.TLSCA, &c.ADBPath, &c.HDCPath, &c.Portal} {
		*path = expandHome(*path)
	}
	c.Token = strings.TrimSpace(c.Token)
	c.tidyClusters()
	servers := commaList(c.Server)
	for i, server := range servers {
		if servers[i] = strings.TrimRight(server, "/"); !strings.Contains(server, "://") {
			servers[i] = "http://" + servers[i]
		}
	}
	c.Server = strings.Join(servers, ",")
	c.Labels, c.Backend, c.RiskWords = tidyMap(c.Labels), tidyMap(c.Backend), tidyMap(c.RiskWords)
	for phone, backend := range c.Backend {
		c.Backend[phone] = strings.ToLower(backend)
	}
	for _, list := range []*[]string{&c.Advertise, &c.ADBConnect, &c.HDCConnect, &c.UIAutomator2, &c.App, &c.HTTPAllow} {
		*list = tidyList(*list)
	}
	for i, path := range c.UIAutomator2 {
		c.UIAutomator2[i] = expandHome(path)
	}
}

// expandHome does for a file or a variable what a shell does for an argument.
func expandHome(path string) string {
	rest, underHome := strings.CutPrefix(path+"/", "~/")
	if home, err := os.UserHomeDir(); underHome && err == nil {
		return filepath.Join(home, rest)
	}
	return path
}

func tidyMap(written map[string]string) map[string]string {
	tidied := make(map[string]string, len(written))
	for key, value := range written {
		tidied[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(value)
	}
	return tidied
}

func tidyList(written []string) (kept []string) {
	for _, item := range written {
		if item = strings.TrimSpace(item); item != "" {
			kept = append(kept, item)
		}
	}
	return kept
}

func commaList(text string) []string { return tidyList(strings.Split(text, ",")) }
