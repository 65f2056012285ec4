# shellcheck shell=sh disable=SC2030,SC2031,SC2034,SC2154
# The optional libraries that the Windows and musl runtimes hold, with only the features that std uses.

optional_sources="bzip2 curl libarchive libsodium libzstd mbedtls utf8proc xz-utils"

# Old versions of mbedTLS, and of curl on Schannel with a file of certificates, match a host only with DNS names. These
# two add a certificate's IP addresses. They change nothing in a version that lacks the lines which they seek.
add_addresses_to_mbedtls() {
    sed -i -e '/We may handle other types here later/r /dev/stdin' \
        -e '/^#include <string.h>/a #include <arpa/inet.h>' "$1/library/x509_crt.c" <<'END'
    if (san_type == MBEDTLS_X509_SAN_IP_ADDRESS) {
        unsigned char address[16];
        size_t size = inet_pton(AF_INET, cn, address) == 1 ? 4 : inet_pton(AF_INET6, cn, address) == 1 ? 16 : 0;
        return size && name->len == size && memcmp(name->p, address, size) == 0 ? 0 : -1;
    }
END
}

add_addresses_to_curl() {
    sed -i -e '/^#include "version_win32.h"/r /dev/stdin' \
        -e 's/\bverify_host(data, \(pCertContextServer, .*\));/has_address(\1) ? CURLE_OK : &/' \
        "$1/lib/vtls/schannel_verify.c" <<'END'
#include "inet_pton.h"
static inline bool has_address(const CERT_CONTEXT *certificate, const char *host)
{
  unsigned char address[16];
  DWORD size = Curl_inet_pton(AF_INET, host, address) == 1 ? 4 : Curl_inet_pton(AF_INET6, host, address) == 1 ? 16 : 0;
  CERT_INFO *info = certificate->pCertInfo;
  CERT_EXTENSION *extension = CertFindExtension(szOID_SUBJECT_ALT_NAME2, info->cExtension, info->rgExtension);
  CERT_ALT_NAME_INFO *names;
  DWORD length, i;
  bool found = FALSE;
  if(!size || !extension ||
     !CryptDecodeObjectEx(X509_ASN_ENCODING, szOID_SUBJECT_ALT_NAME2, extension->Value.pbData, extension->Value.cbData,
                          CRYPT_DECODE_ALLOC_FLAG, NULL, &names, &length))
    return FALSE;
  for(i = 0; i < names->cAltEntry; i++) {
    const CERT_ALT_NAME_ENTRY *name = &names->rgAltEntry[i];
    found |= name->dwAltNameChoice == CERT_ALT_NAME_IP_ADDRESS && name->IPAddress.cbData == size &&
             !memcmp(name->IPAddress.pbData, address, size);
  }
  LocalFree(names);
  return found;
}
END
}

fetch_optional_sources() {
    # shellcheck disable=SC2086
    unpack_sources $optional_sources
    add_addresses_to_mbedtls mbedtls
    add_addresses_to_curl curl
    logged "$made/libsodium.log" autoreconf --install libsodium
}

# compile_library NAME ARGUMENT...: makes libNAME.a of the sources among the arguments, with the others as flags.
compile_library() (
    name=$1 files='' more=''
    shift
    for word; do
        case $word in
        *.c | *.S) files="$files $word" ;;
        *) more="$more $word" ;;
        esac
    done
    mkdir -p "$made/work/$name"
    cd "$made/work/$name" || exit
    # shellcheck disable=SC2086
    echo "$files" | logged "$made/$name-make.log" xargs -P "$jobs" -n 4 $CC $CFLAGS -DNDEBUG $more -c
    $AR rcs "$made/lib/lib$name.a" ./*.o
)

# cmake_library SOURCE GOAL CMAKE-ARGUMENT...
cmake_library() {
    name=$1 goal=$2
    shift 2
    case $target in windows-*) system=Windows ;; *) system=Linux ;; esac
    # Only our own folders are searched, so nothing of this machine's gets in.
    export PKG_CONFIG_LIBDIR="$made/lib/pkgconfig" PKG_CONFIG_PATH=
    logged "$made/$name-configure.log" cmake -G Ninja -S "$sources/$name" -B "$made/work/$name" \
        -DCMAKE_SYSTEM_NAME=$system -DCMAKE_SYSTEM_PROCESSOR=x86_64 -DCMAKE_BUILD_TYPE=MinSizeRel \
        -DCMAKE_FIND_ROOT_PATH="$made;$prefix" -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY \
        -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY -DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY \
        -DCMAKE_ARCHIVE_OUTPUT_DIRECTORY="$made/lib" \
        -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF "$@"
    logged "$made/$name-make.log" ninja -C "$made/work/$name" -j "$jobs" "$goal"
}

# describe_library PACKAGE SOURCE CFLAGS LIBS: writes the file for pkg-config.
describe_library() {
    version=$(dpkg-parsechangelog -l "$sources/$2/debian/changelog" -S Version)
    printf 'Name: %s\nDescription: static\nVersion: %s\nCflags: %s\nLibs: %s\n' "$1" "${version%%-*}" \
        "-I$made/include $3" "-L$made/lib -L$prefix/lib $4" >"$made/lib/pkgconfig/$1.pc"
}

build_curl() {
    if [ "$target" = windows-x86_64 ]; then
        set -- -DCURL_USE_SCHANNEL=ON -DENABLE_UNICODE=ON
        needs="-lws2_32 -lcrypt32 -lbcrypt -ladvapi32"
    else
        cp -R "$sources/mbedtls/include/mbedtls" "$sources/mbedtls/include/psa" "$made/include"
        compile_library mbedtls -I"$made/include" "$sources"/mbedtls/library/*.c
        set -- -DCURL_USE_MBEDTLS=ON -DMBEDTLS_LIBRARY="$made/lib/libmbedtls.a" \
            -DMBEDX509_LIBRARY="$made/lib/libmbedtls.a" -DMBEDCRYPTO_LIBRARY="$made/lib/libmbedtls.a" \
            -DCURL_CA_BUNDLE=/etc/ssl/certs/ca-certificates.crt
        needs=-lmbedtls
    fi
    for feature in ALTSVC COOKIES DOH GETOPTIONS HSTS MIME NETRC NTLM PROGRESS_METER; do
        set -- "$@" "-DCURL_DISABLE_$feature=ON"
    done
    cmake_library curl libcurl -DHTTP_ONLY=ON -DBUILD_CURL_EXE=OFF -DPICKY_COMPILER=OFF -DENABLE_MANUAL=OFF \
        -DCURL_USE_OPENSSL=OFF -DCURL_USE_LIBPSL=OFF -DCURL_USE_LIBSSH2=OFF -DUSE_LIBIDN2=OFF \
        -DENABLE_UNIX_SOCKETS=OFF -DCURL_CA_PATH=none "$@"
    mkdir "$made/include/curl"
    cp "$sources"/curl/include/curl/*.h "$made/include/curl"
    describe_library libcurl curl -DCURL_STATICLIB "-lcurl $needs -lz"
}

build_archive() {
    from=$sources/bzip2
    compile_library bz2 -DBZ_EXPORT "$from/blocksort.c" "$from/bzlib.c" "$from/compress.c" "$from/crctable.c" \
        "$from/decompress.c" "$from/huffman.c" "$from/randtable.c"
    cp "$from/bzlib.h" "$made/include"
    from=$sources/libzstd/lib
    compile_library zstd "$from"/common/*.c "$from"/compress/*.c "$from"/decompress/*.[cS]
    cp "$from/zstd.h" "$from/zstd_errors.h" "$made/include"
    cmake_library xz-utils liblzma -DCREATE_XZ_SYMLINKS=OFF -DCREATE_LZMA_SYMLINKS=OFF
    cp -R "$sources/xz-utils/src/liblzma/api/lzma.h" "$sources/xz-utils/src/liblzma/api/lzma" "$made/include"

    set --
    for feature in ACL CAT CNG CPIO EXPAT ICONV LIBB2 LIBXML2 LZ4 OPENSSL PCREPOSIX TAR TEST WERROR XATTR; do
        set -- "$@" "-DENABLE_$feature=OFF"
    done
    # For Windows it would run a program to ask whether zlib has WINAPI. Ours does not.
    cmake_library libarchive archive_static -DENABLE_INSTALL=OFF -DCMAKE_CROSSCOMPILING_EMULATOR=false "$@"
    [ ! -f "$made/lib/libarchive_static.a" ] || mv "$made/lib/libarchive_static.a" "$made/lib/libarchive.a"
    cp "$sources/libarchive/libarchive/archive.h" "$sources/libarchive/libarchive/archive_entry.h" "$made/include"
    describe_library libarchive libarchive -DLIBARCHIVE_STATIC "-larchive -llzma -lzstd -lbz2 -lz"
}

build_sodium() (
    mkdir -p "$made/work/libsodium"
    cd "$made/work/libsodium" || exit
    logged "$made/libsodium-configure.log" "$sources/libsodium/configure" --prefix="$made" --host="$host" \
        --build="$(gcc -dumpmachine)" --disable-shared --disable-dependency-tracking --enable-minimal --disable-ssp \
        ${pic:+--disable-pie}
    logged "$made/libsodium-make.log" "$make" -j "$jobs" -C src install
    rm "$made/lib/libsodium.la"
    describe_library libsodium libsodium -DSODIUM_STATIC -lsodium
)

build_utf8proc() {
    compile_library utf8proc -DUTF8PROC_STATIC "$sources/utf8proc/utf8proc.c"
    cp "$sources/utf8proc/utf8proc.h" "$made/include"
    describe_library libutf8proc utf8proc -DUTF8PROC_STATIC -lutf8proc
}

build_optional_libraries() {
    sources=$cache/sources-optional
    once "$sources" fetch_optional_sources
    say "building libcurl, libarchive, libsodium and utf8proc for $target, once; this is the longest step"
    use_compiler
    mkdir -p "$made/include" "$made/lib/pkgconfig"
    build_curl
    build_archive
    build_sodium
    build_utf8proc
    rm -r "$made/work"
}
