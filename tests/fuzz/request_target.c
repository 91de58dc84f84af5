// SPDX-License-Identifier: MIT
/* HTTP requests, to a metrics server that runs in this process, on a free port of loopback. */
#include <arpa/inet.h>
#include <string.h>

#include "base/cleanup.h"
#include "sinks/metrics_server.h"
#include "offline.h"
#include "store/store.h"
#include "target.h"

#define SCRAPE "GET /metrics HTTP/1.1\r\n\r\n"
#define PATIENCE_SECONDS 8 /* less than the age at which the server ends any connection */

static struct metrics_server *serve(struct sockaddr_in *address)
{
	/* Holds the port for the server, which can bind it too as long as nothing listens. */
	AUTO(fd_close) int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	static struct snapshot *sound;
	socklen_t bytes = sizeof(*address);
	struct metrics_server *server;
	char port[8];

	*address = (struct sockaddr_in){ AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	REQUIRE(!setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)));
	REQUIRE(!bind(holder, (struct sockaddr *)address, bytes));
	REQUIRE(!getsockname(holder, (struct sockaddr *)address, &bytes));
	(void)snprintf(port, sizeof(port), "%d", ntohs(address->sin_port));
	REQUIRE(!metrics_server_open(port, &server));
	REQUIRE(sound || !store_read(SOUND_RECORDING, NULL, STORE_REPORT, &sound));
	REQUIRE(!metrics_server_publish(server, sound));
	return server;
}

/* Closing resets the connection, which leaves no port waiting. */
static int call(const struct sockaddr_in *address, const char *request, size_t bytes)
{
	const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	const struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
	const struct linger reset = { .l_onoff = 1 };

	REQUIRE(!setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)));
	REQUIRE(!setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset)));
	/* libFuzzer's timer interrupts system calls. */
	REQUIRE(!TEMP_FAILURE_RETRY(
		connect(fd, (const struct sockaddr *)address, sizeof(*address))));
	(void)send(fd, request, bytes, MSG_NOSIGNAL); /* the server may hang up first */
	return fd;
}

/* Waits for the end of the connection. The answer must start so, as far as there is one. */
static size_t await_answer(int fd, const char *start)
{
	size_t total = 0;

	for (;;) {
		char part[4096];
		const ssize_t bytes = TEMP_FAILURE_RETRY(recv(fd, part, sizeof(part), 0));

		REQUIRE(bytes >= 0 || errno == ECONNRESET);
		if (bytes <= 0)
			return total;
		if (total < strlen(start))
			REQUIRE(!memcmp(part, start + total,
					MIN((size_t)bytes, strlen(start) - total)));
		total += bytes;
	}
}

/* Whatever one client sends, the next is served. */
static bool run(const struct input *input)
{
	struct sockaddr_in address;
	AUTO(metrics_server_close) struct metrics_server *server = serve(&address);
	const int64_t bytes_before = metrics_server_memory_bytes(server);
	AUTO(fd_close) int odd = call(&address, input->text, input->bytes);
	AUTO(fd_close) int scrape = call(&address, SCRAPE, strlen(SCRAPE));

	REQUIRE(await_answer(scrape, "HTTP/1.1 200 OK\r\n"));
	(void)shutdown(odd, SHUT_WR);
	(void)await_answer(odd, "HTTP/");
	REQUIRE(metrics_server_memory_bytes(server) == bytes_before);
	return true;
}

const struct target request_target = { "request", run, 300 };
