/* From version 3.4, Connector/C takes any name in the certificate of a server on
 * loopback or a socket, and with no ssl-ca any certificate at all. It has no
 * option against that, but lets a callback take the place of its check, which
 * runs before the login is sent. The library is the one found at run time, so
 * nothing here may depend on the headers that the job was built with. */
#include <tenon/mysql/mysql.h>

#include <dlfcn.h>

#include "modules/mysql/mysql.h"

/* MARIADB_OPT_BULK_UNIT_RESULTS and MARIADB_OPT_TLS_VERIFICATION_CALLBACK, which older headers lack. The
 * first tells version 3.4, since a library that was built with a server gives that one's number. */
enum { MARIA_OPTION_OF_3_4 = MARIADB_OPT_RESTRICTED_AUTH + 4, MARIA_OPTION_VERIFICATION_CALLBACK };

/* The start of MARIADB_TLS. */
typedef struct maria_tls_session {
    void *data, *transport, *ssl;
} maria_tls_session;

/* The callback is given nothing of the caller's. */
static _Thread_local struct {
    tn_db_link *link;
    const char *host;
} maria_dialled;

/* OpenSSL is loaded with the client library, and a job does not link it. */
static void maria_find_function(void *function, const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    if (!address)
        tn_db_fail(maria_dialled.link, TN_EXIT_SYSTEM, "cannot check the server's certificate: OpenSSL lacks %s", name);
    memcpy(function, &address, sizeof address);
}

static int maria_verify_peer(maria_tls_session *session, unsigned wanted)
{
    (void)wanted;
    long (*verdict)(const void *ssl);
    void *(*peer)(const void *ssl);
    int (*check_address)(void *certificate, const char *address, unsigned flags);
    int (*check_name)(void *certificate, const char *name, size_t size, unsigned flags, char **matched);
    maria_find_function(&verdict, "SSL_get_verify_result");
    maria_find_function(&peer, "SSL_get0_peer_certificate");
    maria_find_function(&check_address, "X509_check_ip_asc");
    maria_find_function(&check_name, "X509_check_host");

    /* The library would pardon a failure that was returned to it. */
    const char *host = maria_dialled.host;
    void *certificate = peer(session->ssl);
    if (!certificate || verdict(session->ssl) != 0) {
        tn_db_fail(
            maria_dialled.link, TN_EXIT_SYSTEM,
            "cannot connect: the server's certificate has expired or is not trusted; ssl-ca names its authority");
    }
    if (check_address(certificate, host, 0) != 1 && check_name(certificate, host, 0, 0, NULL) != 1)
        tn_db_fail(maria_dialled.link, TN_EXIT_SYSTEM, "cannot connect: the server's certificate is not for %s", host);
    return 0;
}

void tn_maria_verify_local_peer(tn_maria_link *self, const char *host, bool by_socket)
{
    const char *library = "";
    bool is_local = by_socket || strcmp(host, "127.0.0.1") == 0 || strcmp(host, "::1") == 0;
    if (!is_local || mysql_optionsv(self->connection, (enum mysql_option)MARIA_OPTION_OF_3_4, &(my_bool){0}) != 0)
        return;
    maria_dialled.link = &self->link;
    maria_dialled.host = host;
    mariadb_get_infov(self->connection, MARIADB_TLS_LIBRARY, &library);
    if (strncmp(library, "OpenSSL", strlen("OpenSSL")) != 0 ||
        mysql_optionsv(self->connection, (enum mysql_option)MARIA_OPTION_VERIFICATION_CALLBACK, maria_verify_peer) !=
            0) {
        tn_db_fail(&self->link, TN_EXIT_SYSTEM,
                   "this build of Connector/C cannot check a local server's certificate; give the url a host's name");
    }
}
