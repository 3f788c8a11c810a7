package cli

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"

	"github.com/phonefleet/phonefleet/internal/task"
)

// InstallHelp describes the --install flag.
const InstallHelp = "install this .apk or .hap `FILE` first; join the parts of a split app with commas (may repeat)"

// Digest fills in the digests of the packages' files, and refuses one that no phone could install.
func Digest(packages []task.Package) (err error) {
	for _, app := range packages {
		for i, file := range app.Files {
			if app.Files[i].SHA256, err = digest(file.Path); err != nil {
				return fmt.Errorf("cannot install %s: %w; give the path of a complete .apk or .hap file", file.Path, err)
			}
		}
	}
	return nil
}

func digest(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if info.Size() > task.MaxPackageBytes {
		return "", fmt.Errorf("it is larger than %d GiB", task.MaxPackageBytes>>30)
	}
	if _, err := zip.NewReader(file, info.Size()); err != nil {
		return "", err
	}
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), err
}
