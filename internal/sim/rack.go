// Package sim runs racks of simulated phones. They are reached only as real
// ones are, through sockets; this API is for judging them and staging faults.
package sim

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"

	"github.com/phonefleet/phonefleet/internal/sim/adb"
)

// MaxPhones keeps the device list within the 64 KiB that an adb reply can hold.
const MaxPhones = 256

const anyLoopbackPort = "127.0.0.1:0"

// ErrBadOptions means that Start was given options it cannot use.
var ErrBadOptions = errors.New("bad simulator options")

var validPrefix = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// Options describe a rack.
type Options struct {
	// Android is the number of Android phones. Zero gives an empty adb server.
	Android int
	// ADBListen is the adb server's loopback address. Empty means 127.0.0.1:0.
	ADBListen string
	// SerialPrefix names the phones PREFIX-01, PREFIX-02 and so on. Empty means "sim".
	SerialPrefix string
}

func (o Options) validate() error {
	if o.Android < 0 || o.Android > MaxPhones {
		return fmt.Errorf("%w: %d Android phones; ask for at most %d, and not fewer than 0", ErrBadOptions, o.Android, MaxPhones)
	}
	if !validPrefix.MatchString(o.SerialPrefix) {
		return fmt.Errorf("%w: serial prefix %q; use up to 64 letters, digits, dots, dashes and underscores", ErrBadOptions, o.SerialPrefix)
	}
	// The adb protocol has no credentials, so it must not face the network.
	host, port, splitErr := net.SplitHostPort(o.ADBListen)
	_, portErr := strconv.ParseUint(port, 10, 16)
	ip, _ := netip.ParseAddr(host) // A name gives the zero address, which is not loopback.
	if splitErr != nil || portErr != nil || host != "localhost" && !ip.IsLoopback() {
		return fmt.Errorf("%w: %q is not a loopback HOST:PORT; use one such as 127.0.0.1:5038", ErrBadOptions, o.ADBListen)
	}
	return nil
}

// Rack is a set of phones and an adb server that has them plugged in.
type Rack struct {
	phones []*Phone
	server *adb.Server
}

// Start returns a rack whose phones are awake, at home and ready for commands.
func Start(options Options) (*Rack, error) {
	options.ADBListen = cmp.Or(options.ADBListen, anyLoopbackPort)
	options.SerialPrefix = cmp.Or(options.SerialPrefix, "sim")
	if err := options.validate(); err != nil {
		return nil, err
	}
	rack := &Rack{}
	var devices []*adb.Device
	for i := range options.Android {
		phone := newAndroidPhone(fmt.Sprintf("%s-%02d", options.SerialPrefix, i+1))
		rack.phones, devices = append(rack.phones, phone), append(devices, phone.device)
	}
	// The server binds first, so that no phone is handed the port it asks for.
	var err error
	if rack.server, err = adb.ListenServer(options.ADBListen, devices); err != nil {
		return nil, fmt.Errorf("simulated adb server: %w", err)
	}
	for _, phone := range rack.phones {
		if phone.daemon, err = adb.ListenDaemon(anyLoopbackPort, phone.device); err != nil {
			return nil, errors.Join(fmt.Errorf("adbd of %s: %w", phone.Serial(), err), rack.Close())
		}
	}
	return rack, nil
}

// ADBServer is the HOST:PORT of the rack's own adb server.
func (r *Rack) ADBServer() string { return r.server.Address() }

// Phones lists the phones in the order of their serials, unplugged ones too.
func (r *Rack) Phones() []*Phone { return slices.Clone(r.phones) }

// Close ends every connection, held replies included, and waits for the rack's
// goroutines. The phones' records and states stay readable.
func (r *Rack) Close() error {
	errs := []error{r.server.Close()}
	for _, phone := range r.phones {
		if phone.daemon != nil {
			errs = append(errs, phone.daemon.Close())
		}
	}
	return errors.Join(errs...)
}
