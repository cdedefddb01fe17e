/* MD5 and SHA-256, through OpenSSL. */
#include <tenon/functions/digest.h>

/* The calls of OpenSSL 1.1, which later versions keep. Their successors would link 4 MB into a static job. */
#define OPENSSL_API_COMPAT 0x10100000L
#include <openssl/md5.h>
#include <openssl/sha.h>

tn_str tn_fn_md5(tn_eval *ev, tn_str text)
{
    MD5_CTX context;
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5_Init(&context);
    MD5_Update(&context, text.ptr, text.len);
    MD5_Final(digest, &context);
    return tn_fn_hex(ev, (tn_str){(const char *)digest, sizeof digest}, false);
}

tn_str tn_fn_sha256(tn_eval *ev, tn_str text)
{
    SHA256_CTX context;
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256_Init(&context);
    SHA256_Update(&context, text.ptr, text.len);
    SHA256_Final(digest, &context);
    return tn_fn_hex(ev, (tn_str){(const char *)digest, sizeof digest}, false);
}
