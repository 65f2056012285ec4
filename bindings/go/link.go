package langvm

// The archive for each system, which scripts/package adds with lang.h. The tag lang_installed takes the library
// that pkg-config knows instead, and lang_musl the one for musl.

/*
#cgo lang_installed pkg-config: lang
#cgo !lang_installed LDFLAGS: -llang
#cgo !lang_installed,linux,amd64,!lang_musl LDFLAGS: -L${SRCDIR}/native/linux-x86_64
#cgo !lang_installed,linux,amd64,lang_musl LDFLAGS: -L${SRCDIR}/native/linux-x86_64-musl
#cgo !lang_installed,linux,386 LDFLAGS: -L${SRCDIR}/native/linux-i686
#cgo !lang_installed,linux,arm64 LDFLAGS: -L${SRCDIR}/native/linux-aarch64
#cgo !lang_installed,linux,s390x LDFLAGS: -L${SRCDIR}/native/linux-s390x
#cgo !lang_installed,freebsd,amd64 LDFLAGS: -L${SRCDIR}/native/freebsd-x86_64
#cgo !lang_installed,netbsd,amd64 LDFLAGS: -L${SRCDIR}/native/netbsd-x86_64
#cgo !lang_installed,darwin,arm64 LDFLAGS: -L${SRCDIR}/native/macos-aarch64
#cgo !lang_installed,windows,amd64 LDFLAGS: -L${SRCDIR}/native/windows-x86_64
#cgo !windows LDFLAGS: -lm -lpthread
#cgo linux LDFLAGS: -ldl
#cgo netbsd LDFLAGS: -lkvm
#cgo windows LDFLAGS: -lws2_32 -lpsapi -liphlpapi -luserenv -lshell32 -lole32 -luuid -lcrypt32 -lbcrypt
*/
import "C"
