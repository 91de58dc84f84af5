// SPDX-License-Identifier: MIT
/* Splits an address from its port, and looks it up. */
#include "sinks/endpoint.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "base/quantity.h"

#define DIGITS_AND_DOT "0123456789."
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_" DIGITS_AND_DOT

/* Takes the brackets off. The resolver alone would also take "10.1" or "0" for an address. */
static bool check_host(char *host, struct addrinfo *hints)
{
	const size_t length = strlen(host);
	struct in_addr ignored;

	if (length > 2 && host[0] == '[' && host[length - 1] == ']') {
		memmove(host, host + 1, length - 2);
		host[length - 2] = '\0';
		hints->ai_family = AF_INET6;
		hints->ai_flags |= AI_NUMERICHOST;
		return true;
	}
	if (strspn(host, DIGITS_AND_DOT) == length)
		return inet_pton(AF_INET, host, &ignored) == 1;
	return strspn(host, NAME_CHARACTERS) == length;
}

/* Of a name's addresses IPv4 goes first, as agents on "localhost" mostly listen only there. */
static void choose(const struct addrinfo *found, struct endpoint *out)
{
	const struct addrinfo *chosen = found;

	while (chosen->ai_family != AF_INET && chosen->ai_next)
		chosen = chosen->ai_next;
	if (chosen->ai_family != AF_INET)
		chosen = found;
	memcpy(&out->address, chosen->ai_addr, chosen->ai_addrlen);
	out->address_bytes = chosen->ai_addrlen;
}

static int refuse_host(const char *option, const char *text)
{
	return log_error(ERR_USAGE, "%s %s: the address must be like 127.0.0.1, [::1] or localhost",
			 option, text);
}

int endpoint_parse(const char *option, const char *text, const char *default_host,
		   struct endpoint *out)
{
	const char *colon = strrchr(text, ':'), *port_text = colon ? colon + 1 : text;
	const int host_bytes = colon ? (int)(colon - text) : 0;
	struct addrinfo hints = { .ai_flags = AI_NUMERICSERV }, *found;
	char host[NI_MAXHOST];
	int64_t port;
	int status;

	if (quantity_parse_count(port_text, &port) || port < 1 || port > UINT16_MAX)
		return log_error(ERR_USAGE, "%s %s: it must end in a port from 1 to 65535", option,
				 text);
	if (!host_bytes && !default_host)
		return log_error(ERR_USAGE, "%s %s: it needs an address, as in 127.0.0.1:%s",
				 option, text, port_text);
	(void)snprintf(host, sizeof(host), "%.*s", host_bytes ?: NI_MAXHOST - 1,
		       host_bytes ? text : default_host);
	if (host_bytes >= NI_MAXHOST || !check_host(host, &hints))
		return refuse_host(option, text);
	status = getaddrinfo(host, port_text, &hints, &found);
	if (status && hints.ai_flags & AI_NUMERICHOST)
		return refuse_host(option, text);
	if (status)
		return log_error(-EHOSTUNREACH, "%s %s: cannot look up %s: %s", option, text, host,
				 gai_strerror(status));
	choose(found, out);
	freeaddrinfo(found);
	return 0;
}
