package storage

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/storage/phonefiles"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	maxPlainFile = 256 << 20
	saltBytes    = 16
	sealBytes    = saltBytes + 12 + 16 // with the IV and the tag
	keyRounds    = 100_000
)

var cryptoType = flow.Type{
	Name: "ACTION_CRYPTO", Category: category, Summary: "Encrypts or decrypts a file of up to 256 MiB on the phone, with AES-256-GCM in Habitat's layout.",
	Params: []flow.Param{
		{Name: "action", Kind: flow.ChoiceParam, Choices: []string{"encrypt", "decrypt"}, Default: "encrypt", Doc: "Which way."},
		{Name: "path", Required: true, Doc: "The file."},
		{Name: "password", Required: true, Doc: "It cannot be a secret input."},
		{Name: "output_path", Doc: "By default encrypt adds .enc, and decrypt drops .enc or else adds .dec."},
	},
	Result:  flow.Output{Name: "crypto_result", Kind: flow.StringKind, Doc: "The path written."},
	Success: "crypto_success", Error: "crypto_error", Dangerous: flow.Always,
	Android: onAndroid("The host pulls the file and pushes the result."), HarmonyOS: onHarmony,
	Run: func(ctx context.Context, v *flow.Visit) error { return v.Report(runCrypto(ctx, v)) },
}

func runCrypto(ctx context.Context, v *flow.Visit) error {
	name, password := pathParam(v, "path"), v.Text("password")
	verb, transform, limit, output := "Encrypt", seal, int64(maxPlainFile), name+".enc"
	switch action := v.Choice("action"); {
	case password == "":
		return errors.New("the password is empty: give one")
	case task.SecretMaskPattern.MatchString(password):
		return errors.New("the password is a secret input, which only typing, unlocking and HTTP can use: give it as a plain input")
	case action == "decrypt":
		verb, transform, limit, output = "Decrypt", unseal, maxPlainFile+sealBytes, strings.TrimSuffix(name, ".enc")
		if output == name {
			output += ".dec"
		}
	case action != "encrypt":
		return tool.Unknown(v, "action")
	}
	if given := pathParam(v, "output_path"); given != "" {
		output = given
	}
	written, err := change(ctx, v, fmt.Sprintf("%s %.200s", verb, name), func(ctx context.Context, disk *phonefiles.Disk) (string, error) {
		from, to, err := findBoth(ctx, disk, name, output)
		if err != nil {
			return "", err
		}
		content, err := pullBytes(ctx, disk, from.Path, limit)
		if err == nil {
			content, err = transform(content, password)
		}
		if err != nil {
			return "", err
		}
		return to.Path, disk.Put(ctx, to, bytes.NewReader(content))
	})
	if err == nil {
		v.SetResult(flow.String(written))
	}
	return err
}

// findBoth finds a source that exists, and another path to write.
func findBoth(ctx context.Context, disk *phonefiles.Disk, source, dest string) (from, to phonefiles.Entry, err error) {
	if from, err = disk.Find(ctx, source, phonefiles.Read); err != nil {
		return from, to, err
	}
	if from.Kind == phonefiles.Absent {
		return from, to, fmt.Errorf("the phone has no %s: check the path", from.Path)
	}
	if to, err = disk.Find(ctx, dest, phonefiles.Write); err == nil && from.Same(to) {
		err = fmt.Errorf("the result would replace %s: give it another path", from.Path)
	}
	return from, to, err
}

// newCipher's output begins with the IV.
func newCipher(password string, salt []byte) (cipher.AEAD, error) {
	key, err := pbkdf2.Key(sha256.New, password, salt, keyRounds, 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func seal(plain []byte, password string) ([]byte, error) {
	salt := make([]byte, saltBytes)
	_, _ = rand.Read(salt) // it never fails
	gcm, err := newCipher(password, salt)
	if err != nil {
		return nil, err
	}
	return gcm.Seal(salt, nil, plain, nil), nil
}

func unseal(sealed []byte, password string) ([]byte, error) {
	if len(sealed) < sealBytes {
		return nil, errors.New("the file is too short to be an encrypted one: check the path")
	}
	gcm, err := newCipher(password, sealed[:saltBytes])
	if err != nil {
		return nil, err
	}
	plain, err := gcm.Open(nil, nil, sealed[saltBytes:], nil)
	if err != nil {
		return nil, errors.New("the password is wrong, or the file is damaged")
	}
	return plain, nil
}
