#include <tenon/fn_digest.h>

#include <md5.h>
#include <sha2.h>

tn_str tn_fn_md5(tn_eval *ev, tn_str text)
{
    MD5_CTX context;
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5Init(&context);
    MD5Update(&context, (const uint8_t *)text.ptr, text.len);
    MD5Final(digest, &context);
    return tn_fn_hex(ev, (tn_str){(const char *)digest, sizeof digest}, false);
}

tn_str tn_fn_sha256(tn_eval *ev, tn_str text)
{
    SHA2_CTX context;
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256Init(&context);
    SHA256Update(&context, (const uint8_t *)text.ptr, text.len);
    SHA256Final(digest, &context);
    return tn_fn_hex(ev, (tn_str){(const char *)digest, sizeof digest}, false);
}
