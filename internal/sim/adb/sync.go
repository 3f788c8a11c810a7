package adb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const (
	maxSyncPath  = 1024
	maxSyncChunk = 64 << 10

	modeDirectory = 0o040000
	modeRegular   = 0o100000
)

// fileSync is the service behind adb push, pull and ls.
type fileSync struct {
	files  *shell.Files
	stream io.ReadWriter
}

// serveSync ends at the first failure, as adbd does.
func serveSync(files *shell.Files, stream io.ReadWriteCloser) {
	s := fileSync{files: files, stream: stream}
	var err error
	for err == nil {
		err = s.serveRequest()
	}
	if !errors.Is(err, io.EOF) {
		_ = s.sendData("FAIL", []byte(err.Error()))
	}
	_ = stream.Close()
}

func (s fileSync) serveRequest() error {
	id, size, err := s.readHeader()
	if err != nil {
		return err
	}
	if size > maxSyncPath {
		return errors.New("path too long")
	}
	name := make([]byte, size)
	if _, err := io.ReadFull(s.stream, name); err != nil {
		return err
	}
	switch id {
	case "STAT":
		return s.stat(string(name))
	case "LIST":
		return s.list(string(name))
	case "RECV":
		return s.pull(string(name))
	case "SEND":
		return s.push(string(name))
	case "QUIT":
		return io.EOF
	}
	return fmt.Errorf("unknown command %q", id)
}

func (s fileSync) readHeader() (id string, number uint32, err error) {
	var header [8]byte
	_, err = io.ReadFull(s.stream, header[:])
	return string(header[:4]), binary.LittleEndian.Uint32(header[4:]), err
}

func (s fileSync) send(id string, body []byte) error {
	_, err := s.stream.Write(append([]byte(id), body...))
	return err
}

func (s fileSync) sendData(id string, data []byte) error {
	return s.send(id, append(appendLength(nil, data), data...))
}

func describe(file shell.File) []byte {
	mode := modeRegular | uint32(file.Mode().Perm())
	if file.IsDir() {
		mode = modeDirectory | uint32(file.Mode().Perm())
	}
	body := binary.LittleEndian.AppendUint32(nil, mode)
	body = binary.LittleEndian.AppendUint32(body, uint32(file.Size()))                   //nolint:gosec // Files are small.
	return binary.LittleEndian.AppendUint32(body, uint32(max(0, file.ModTime().Unix()))) //nolint:gosec // The protocol has 32 bits.
}

// stat reports a missing file as all zeros.
func (s fileSync) stat(name string) error {
	body := make([]byte, 12)
	if file, err := s.files.Stat(name); err == nil {
		body = describe(file)
	}
	return s.send("STAT", body)
}

func (s fileSync) list(name string) error {
	files, _ := s.files.List(name) // The protocol shows a missing directory as empty.
	for _, file := range files {
		name := []byte(file.Name())
		if err := s.send("DENT", append(appendLength(describe(file), name), name...)); err != nil {
			return err
		}
	}
	return s.send("DONE", make([]byte, 16))
}

func (s fileSync) pull(name string) error {
	data, err := s.files.Read(name)
	if err != nil {
		return fmt.Errorf("open failed: %w", err)
	}
	for chunk := range slices.Chunk(data, maxSyncChunk) {
		if err := s.sendData("DATA", chunk); err != nil {
			return err
		}
	}
	return s.sendData("DONE", nil)
}

func (s fileSync) push(nameAndMode string) error {
	comma := strings.LastIndex(nameAndMode, ",")
	if comma < 0 {
		return errors.New("missing , in ID_SEND")
	}
	name := nameAndMode[:comma]
	data, modified, err := s.receiveFile()
	if err != nil {
		return err
	}
	if err = s.files.MakeDirs(path.Dir(name)); err == nil {
		err = s.files.Write(name, data, modified)
	}
	if err != nil {
		return fmt.Errorf("couldn't create file: %w", err)
	}
	return s.sendData("OKAY", nil)
}

// receiveFile reads a file that is too large to its end, so that the client
// gets as far as reading why it was refused.
func (s fileSync) receiveFile() (data []byte, modified time.Time, err error) {
	chunk := make([]byte, maxSyncChunk)
	for {
		id, number, err := s.readHeader()
		switch {
		case err != nil:
			return nil, time.Time{}, err
		case id == "DONE":
			return data, time.Unix(int64(number), 0), nil
		case id != "DATA" || number > maxSyncChunk:
			return nil, time.Time{}, errors.New("invalid data message")
		}
		if _, err := io.ReadFull(s.stream, chunk[:number]); err != nil {
			return nil, time.Time{}, err
		}
		if len(data) <= shell.MaxFileSize {
			data = append(data, chunk[:number]...)
		}
	}
}
