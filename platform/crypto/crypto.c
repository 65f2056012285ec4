/* The primitives of std.crypto, which checks the sizes of keys and signatures. */
#include "platform/crypto/libsodium.h"

/* What an operation on the curve takes, in steps of the budget. */
enum { CRYPTO_CURVE_STEPS = 10000 };

/* What libsodium derives from the 32 bytes that Lang calls the secret key. */
typedef struct {
    unsigned char public_key[crypto_sign_ed25519_PUBLICKEYBYTES];
    unsigned char secret_key[crypto_sign_ed25519_SECRETKEYBYTES];
} CryptoKeys;

static void crypto_derive(Vm *vm, const String *seed, CryptoKeys *keys)
{
    libsodium.crypto_sign_ed25519_seed_keypair(keys->public_key, keys->secret_key,
                                               libsodium_bytes(native_str(seed)));
    native_charge(vm, CRYPTO_CURVE_STEPS);
}

/* random_text(count: int) -> string */
static void crypto_random_text(Vm *vm, Slot *slots)
{
    String *text = native_new_string(vm, slots[0].u);
    if (text)
        libsodium.randombytes_buf(text->bytes, (size_t)text->size);
    slots[0].string = text;
}

/* same_text(a: string, b: string) -> bool, for two of one size. */
static void crypto_same_text(Vm *vm, Slot *slots)
{
    Str a = native_str(slots[0].string), b = native_str(slots[1].string);
    native_charge_bytes(vm, a.size);
    slots[0].i = libsodium.sodium_memcmp(a.bytes, b.bytes, a.size) == 0;
}

/* ed25519_public(secret_key: string) -> string */
static void crypto_public(Vm *vm, Slot *slots)
{
    CryptoKeys keys;
    crypto_derive(vm, slots[0].string, &keys);
    slots[0].string = native_copy_string(vm, (Str){(const char *)keys.public_key, sizeof keys.public_key});
    libsodium.sodium_memzero(&keys, sizeof keys);
}

/* ed25519_sign(secret_key: string, data: string) -> string */
static void crypto_make_signature(Vm *vm, Slot *slots)
{
    CryptoKeys keys;
    crypto_derive(vm, slots[0].string, &keys);
    Str data = native_str(slots[1].string);
    unsigned char signature[crypto_sign_ed25519_BYTES];
    libsodium.crypto_sign_ed25519_detached(signature, NULL, libsodium_bytes(data), data.size,
                                           keys.secret_key);
    libsodium.sodium_memzero(&keys, sizeof keys);
    native_charge(vm, CRYPTO_CURVE_STEPS);
    native_charge_bytes(vm, data.size);
    slots[0].string = native_copy_string(vm, (Str){(const char *)signature, sizeof signature});
}

/* ed25519_verify(public_key: string, data: string, signature: string) -> bool */
static void crypto_check_signature(Vm *vm, Slot *slots)
{
    Str key = native_str(slots[0].string), data = native_str(slots[1].string);
    Str signature = native_str(slots[2].string);
    native_charge(vm, CRYPTO_CURVE_STEPS);
    native_charge_bytes(vm, data.size);
    slots[0].i = libsodium.crypto_sign_ed25519_verify_detached(
                     libsodium_bytes(signature), libsodium_bytes(data), data.size, libsodium_bytes(key)) == 0;
}

const Native crypto_natives[] = {
    {"std.crypto.random_text", crypto_random_text},        {"std.crypto.same_text", crypto_same_text},
    {"std.crypto.ed25519_public", crypto_public},          {"std.crypto.ed25519_sign", crypto_make_signature},
    {"std.crypto.ed25519_verify", crypto_check_signature}, {0},
};
