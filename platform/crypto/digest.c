/* The primitives of std.hash that libsodium supplies: SHA-512, BLAKE2b and HMAC. */
#include "platform/crypto/libsodium.h"

enum { DIGEST_LONGEST = 64 };

/* It lives in a private Bytes, and is copied out to be used, since BLAKE2b wants it aligned. */
typedef struct {
    union {
        crypto_hash_sha512_state sha512;
        crypto_generichash_blake2b_state blake2b;
    };
    bool is_blake2b;
    size_t size;
} Digest;

static void digest_return(Vm *vm, Slot *slots, const void *bytes, size_t size)
{
    slots[0].list = native_copy_bytes(vm, (Str){bytes, size});
}

static void digest_sha512_start(Vm *vm, Slot *slots)
{
    Digest digest;
    memset(&digest, 0, sizeof digest);
    digest.size = crypto_hash_sha512_BYTES;
    libsodium.crypto_hash_sha512_init(&digest.sha512);
    digest_return(vm, slots, &digest, sizeof digest);
}

/* blake2b_start(size: int, key: string) */
static void digest_blake2b_start(Vm *vm, Slot *slots)
{
    Digest digest;
    memset(&digest, 0, sizeof digest);
    digest.is_blake2b = true;
    digest.size = (size_t)slots[0].i;
    Str key = native_str(slots[1].string);
    libsodium.crypto_generichash_blake2b_init(&digest.blake2b, libsodium_bytes(key), key.size, digest.size);
    digest_return(vm, slots, &digest, sizeof digest);
}

static void digest_add(Vm *vm, List *held, Str data)
{
    Digest digest;
    memcpy(&digest, held->buffer->bytes, sizeof digest);
    if (digest.is_blake2b)
        libsodium.crypto_generichash_blake2b_update(&digest.blake2b, libsodium_bytes(data), data.size);
    else
        libsodium.crypto_hash_sha512_update(&digest.sha512, libsodium_bytes(data), data.size);
    memcpy(held->buffer->bytes, &digest, sizeof digest);
    native_charge_bytes(vm, data.size);
}

static void digest_append(Vm *vm, Slot *slots)
{
    digest_add(vm, slots[0].list, native_str(slots[1].string));
}

static void digest_extend(Vm *vm, Slot *slots)
{
    digest_add(vm, slots[0].list, native_bytes(slots[1].list));
}

static void digest_finish(Vm *vm, Slot *slots)
{
    Digest digest;
    memcpy(&digest, slots[0].list->buffer->bytes, sizeof digest);
    unsigned char result[DIGEST_LONGEST];
    if (digest.is_blake2b)
        libsodium.crypto_generichash_blake2b_final(&digest.blake2b, result, digest.size);
    else
        libsodium.crypto_hash_sha512_final(&digest.sha512, result);
    digest_return(vm, slots, result, digest.size);
}

/* hmac(key: string, text: string, long: bool), with SHA-512 or else SHA-256. */
static void digest_hmac(Vm *vm, Slot *slots)
{
    Str key = native_str(slots[0].string), text = native_str(slots[1].string);
    unsigned char result[DIGEST_LONGEST];
    native_charge_bytes(vm, (uint64_t)key.size + text.size);
    if (slots[2].i) {
        crypto_auth_hmacsha512_state state;
        libsodium.crypto_auth_hmacsha512_init(&state, libsodium_bytes(key), key.size);
        libsodium.crypto_auth_hmacsha512_update(&state, libsodium_bytes(text), text.size);
        libsodium.crypto_auth_hmacsha512_final(&state, result);
        digest_return(vm, slots, result, crypto_auth_hmacsha512_BYTES);
    } else {
        crypto_auth_hmacsha256_state state;
        libsodium.crypto_auth_hmacsha256_init(&state, libsodium_bytes(key), key.size);
        libsodium.crypto_auth_hmacsha256_update(&state, libsodium_bytes(text), text.size);
        libsodium.crypto_auth_hmacsha256_final(&state, result);
        digest_return(vm, slots, result, crypto_auth_hmacsha256_BYTES);
    }
}

const Native digest_natives[] = {
    {"std.hash.sha512_start", digest_sha512_start},
    {"std.hash.blake2b_start", digest_blake2b_start},
    {"std.hash.sodium_append", digest_append},
    {"std.hash.sodium_extend", digest_extend},
    {"std.hash.sodium_digest", digest_finish},
    {"std.hash.hmac", digest_hmac},
    {0},
};
