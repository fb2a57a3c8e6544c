package wire

import (
	"io/fs"
	"maps"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A time starts with one varint: its kind of zone and these flags.
const (
	zoneUTC = iota
	zoneLocal
	zoneFixed
	zoneNamed // from the zone database, with its rules for other dates

	zoneMask     = 3
	timeIsZero   = 1 << 2
	timeHasNanos = 1 << 3
)

const (
	zeroUnix    = -62135596800 // time.Time{}.Unix()
	maxZones    = 2048         // remembered at once: more than the database has
	maxZoneName = 255
	zoneBytes   = 224 // what time.FixedZone allocates
)

var errUnknownZone = unsupported("a time's zone is not in the zone database: import time/tzdata")

// zone identifies a location other than UTC and Local. A named zone has no offset.
type zone struct {
	kind   uint64
	name   string
	offset int
}

func zoneOf(t time.Time) zone {
	switch t.Location() {
	case time.UTC:
		return zone{kind: zoneUTC}
	case time.Local:
		return zone{kind: zoneLocal}
	}
	name := t.Location().String()
	abbreviation, offset := t.Zone()
	if start, end := t.ZoneBounds(); name == abbreviation && start.IsZero() && end.IsZero() {
		return zone{zoneFixed, name, offset}
	}
	return zone{kind: zoneNamed, name: name}
}

// zones remembers locations, so that a zone file is read once. Readers take no lock.
var zones struct {
	sync.Mutex
	known atomic.Pointer[map[zone]*time.Location]
}

func knownZones() map[zone]*time.Location {
	if known := zones.known.Load(); known != nil {
		return *known
	}
	return nil
}

// location returns z's location, or nil if the database lacks it, and whether it is shared with other values.
func (z zone) location() (loc *time.Location, shared bool) {
	if loc, ok := knownZones()[z]; ok {
		return loc, true
	}
	z.name = strings.Clone(z.name) // it is a view of a whole encoded value
	if z.kind == zoneFixed {
		loc = time.FixedZone(z.name, z.offset)
	} else if fs.ValidPath(z.name) {
		loc, _ = time.LoadLocation(z.name) // nil on error, which is remembered too
	}
	// Fixed and unknown zones have no limit to their number, so they must leave room for the database's.
	room := maxZones
	if z.kind == zoneFixed || loc == nil {
		room /= 4
	}
	zones.Lock()
	defer zones.Unlock()
	if len(knownZones()) >= room || len(z.name) > maxZoneName {
		return loc, false
	}
	known := map[zone]*time.Location{z: loc}
	maps.Copy(known, knownZones())
	zones.known.Store(&known)
	return known[z], true
}

// PutTime writes a time's instant and zone, but not its monotonic clock reading.
func PutTime(e *Encoder, t time.Time) {
	z := zoneOf(t)
	seconds, nanos := t.Unix(), t.Nanosecond()
	switch {
	case nanos != 0:
		e.buf = append(e.buf, byte(z.kind|timeHasNanos))
		PutInt(e, seconds)
		PutUint(e, uint(nanos))
	case seconds == zeroUnix:
		e.buf = append(e.buf, byte(z.kind|timeIsZero))
	default:
		e.buf = append(e.buf, byte(z.kind))
		PutInt(e, seconds)
	}
	if z.kind >= zoneFixed {
		e.zone(z, t)
	}
}

func (e *Encoder) zone(z zone, t time.Time) {
	abbreviation, offset := t.Zone()
	if z.kind == zoneNamed {
		loc, _ := z.location()
		if loc == nil {
			fail(errUnknownZone)
		}
		if a, o := t.In(loc).Zone(); a != abbreviation || o != offset {
			fail(unsupported("a time's zone differs from the zone database's of that name"))
		}
	}
	e.text(z.name)
	PutInt(e, z.offset)
}

// Time reads a time. Local means the local zone of the process that reads it.
func Time(d *Decoder, t *time.Time) {
	head := d.uvarint()
	check(head < timeIsZero|timeHasNanos)
	seconds, nanos := int64(zeroUnix), uint64(0)
	if head&timeIsZero == 0 {
		seconds = d.varint()
	}
	if head&timeHasNanos != 0 {
		nanos = d.uvarint()
		check(nanos < uint64(time.Second))
	}
	switch local := time.Unix(seconds, int64(nanos)); head & zoneMask {
	case zoneUTC:
		*t = local.UTC()
	case zoneLocal:
		*t = local
	default:
		*t = local.In(d.zone(head & zoneMask))
	}
}

func (d *Decoder) zone(kind uint64) *time.Location {
	z := zone{kind: kind, name: d.text()}
	Int(d, &z.offset)
	check(kind == zoneFixed || z.offset == 0)
	loc, shared := z.location()
	if loc == nil {
		fail(errUnknownZone)
	}
	if !shared {
		d.heap += zoneBytes
	}
	return loc
}

// Time appends a time as Unix seconds, any nanoseconds, and any zone but UTC: 1700000000.000000005@3600@CET.
// The zone counts, since an origin may read the date off the time.
func (k *Key) Time(t time.Time) {
	z := zoneOf(t)
	if !k.fits(len(z.name)) {
		return
	}
	k.Int(t.Unix())
	if nanos := t.Nanosecond(); nanos != 0 {
		point := len(k.buf)
		k.buf = strconv.AppendInt(k.buf, int64(time.Second)+int64(nanos), 10)
		k.buf[point] = '.'
	}
	if z.kind == zoneUTC {
		return
	}
	_, offset := t.Zone() // Local differs between machines
	k.buf = strconv.AppendInt(append(k.buf, '@'), int64(offset), 10)
	switch z.kind {
	case zoneFixed:
		k.buf = appendEscaped(append(k.buf, '='), z.name)
	case zoneNamed:
		k.buf = appendEscaped(append(k.buf, '@'), z.name)
	}
}

var timeCodec = Codec[time.Time]{Encode: PutTime, Decode: func(d *Decoder) (t time.Time) {
	Time(d, &t)
	return t
}}

// EncodeLocation encodes a location that is not nil.
func EncodeLocation(loc *time.Location) ([]byte, error) {
	return Marshal(&timeCodec, nil, time.Unix(0, 0).In(loc), MaxKeyBytes)
}

// DecodeLocation is the inverse of EncodeLocation.
func DecodeLocation(data []byte) (*time.Location, error) {
	t, _, err := Unmarshal(&timeCodec, string(data))
	return t.Location(), err
}
