/* SPDX-License-Identifier: MIT */
/* Network addresses as users type them. */
#pragma once

#include <sys/socket.h>

struct endpoint {
	struct sockaddr_storage address;
	socklen_t address_bytes;
};

/*
 * Reads "ADDR:PORT", where ADDR is an IPv4 address, an IPv6 address in brackets or a host name.
 * Without ADDR it is `default_host`, unless that is NULL. Returns 0 or an error that it has
 * logged under the name `option`: ERR_USAGE for bad text.
 */
int endpoint_parse(const char *option, const char *text, const char *default_host,
		   struct endpoint *out);
