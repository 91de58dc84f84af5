// SPDX-License-Identifier: MIT
/* The metrics server and the StatsD sender, against sockets of the test's own on loopback. */
#include <arpa/inet.h>
#include <string.h>

#include "base/cleanup.h"
#include "sinks/endpoint.h"
#include "sinks/metrics_server.h"
#include "cli/options.h"
#include "sinks/statsd.h"
#include "output/metrics/metrics.h"
#include "model/cgroup_identity.h"
#include "sample.h"
#include "testing.h"

#define GET "GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n"

struct place {
	struct sockaddr_in address;
	char text[32];
};

static int patient_socket(int type)
{
	const struct timeval patience = { .tv_sec = 5 };
	const int fd = socket(AF_INET, type, 0);

	assert_int_equal(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)), 0);
	return fd;
}

/* A TCP port is thus kept for the server, which can bind it too as long as nothing listens. */
static int bind_any(int type, struct place *place)
{
	const int fd = patient_socket(type), reuse = type == SOCK_STREAM;
	socklen_t bytes = sizeof(place->address);

	place->address = (struct sockaddr_in){ AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	assert_int_equal(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof(reuse)), 0);
	assert_int_equal(bind(fd, (struct sockaddr *)&place->address, bytes), 0);
	assert_int_equal(getsockname(fd, (struct sockaddr *)&place->address, &bytes), 0);
	(void)snprintf(place->text, sizeof(place->text), "127.0.0.1:%d",
		       ntohs(place->address.sin_port));
	return fd;
}

static struct metrics_server *serve(struct place *place)
{
	const int fd = bind_any(SOCK_STREAM, place);
	struct metrics_server *server = NULL;

	assert_int_equal(metrics_server_open(place->text, &server), 0);
	close(fd);
	return server;
}

static int call(const struct place *place, const char *request)
{
	const int fd = patient_socket(SOCK_STREAM);

	assert_int_equal(
		connect(fd, (const struct sockaddr *)&place->address, sizeof(place->address)), 0);
	assert_int_equal(send(fd, request, strlen(request), MSG_NOSIGNAL), strlen(request));
	return fd;
}

/* The server must also end the connection. */
static void assert_answer(const struct place *place, const char *request, const char *part)
{
	AUTO(fd_close) int fd = call(place, request);
	char answer[65536] = "";

	assert_true(recv(fd, answer, sizeof(answer) - 1, MSG_WAITALL) > 0);
	assert_contains(answer, part);
	assert_int_equal(recv(fd, answer, 1, MSG_DONTWAIT), 0);
}

static void test_addresses(UNUSED void **state)
{
	static const char *const bad[] = { "",	      "0",	 "65536",    "-1",
					   "80x",     "host",	 "1.2.3.4:", "::1:80",
					   "[::1]",   "[::1:80", "[x]:80",   "[]:80",
					   "10.1:80", "0:80",	 "a b:80",   "http://a:80" };
	struct endpoint endpoint;
	const struct sockaddr_in *v4 = (const struct sockaddr_in *)&endpoint.address;
	struct capture messages;

	assert_int_equal(endpoint_parse("--x", "9100", "127.0.0.1", &endpoint), 0);
	assert_int_equal(ntohl(v4->sin_addr.s_addr), INADDR_LOOPBACK);
	assert_int_equal(ntohs(v4->sin_port), 9100);
	assert_int_equal(endpoint_parse("--x", "[::1]:9100", NULL, &endpoint), 0);
	assert_int_equal(endpoint.address.ss_family, AF_INET6);
	capture_open_stderr(&messages);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(endpoint_parse("--x", bad[i], "127.0.0.1", &endpoint), ERR_USAGE);
	assert_int_equal(endpoint_parse("--x", "8125", NULL, &endpoint), ERR_USAGE);
	assert_contains(capture_text(&messages), "--x 8125: it needs an address");
	capture_close(&messages);
}

static void test_the_latest_report_is_served(void **state)
{
	struct snapshot *snapshot = ((struct sample *)*state)->snapshot;
	struct place place;
	AUTO(metrics_server_close) struct metrics_server *server = serve(&place);
	const int64_t empty_bytes = metrics_server_memory_bytes(server);

	assert_answer(&place, GET, "HTTP/1.1 503");
	assert_int_equal(metrics_server_publish(server, snapshot), 0);
	assert_true(metrics_server_memory_bytes(server) > empty_bytes);
	assert_answer(&place, GET, "\nmemacct_oom_kills_total 0\n");
	snapshot->system.oom_kills = 7;
	assert_int_equal(metrics_server_publish(server, snapshot), 0);
	assert_answer(&place, GET, "\nmemacct_oom_kills_total 7\n");
	assert_answer(&place, "GET /metrics?a=b HTTP/1.0\r\n\r\n", "version=0.0.4");
	assert_answer(&place, "HEAD /metrics HTTP/1.1\r\n\r\n", "HTTP/1.1 200");
	assert_answer(&place, "GET /metrics/x HTTP/1.1\r\n\r\n", "HTTP/1.1 404");
	assert_answer(&place, "DELETE /metrics HTTP/1.1\r\n\r\n", "HTTP/1.1 405");
}

static void test_requests_are_bounded(UNUSED void **state)
{
	struct place place;
	AUTO(metrics_server_close) struct metrics_server *server = serve(&place);
	int idle[METRICS_SERVER_CONNECTIONS];
	char request[10000];

	(void)snprintf(request, sizeof(request), "GET /metrics HTTP/1.1\r\nA: %09000d\r\n\r\n", 0);
	assert_answer(&place, request, "HTTP/1.1 400");
	assert_answer(&place, "POST /metrics HTTP/1.1\r\nContent-Length: 2000\r\n\r\n",
		      "HTTP/1.1 413");
	for (size_t i = 0; i < ARRAY_SIZE(idle); i++)
		idle[i] = call(&place, "");
	assert_answer(&place, GET, "HTTP/1.1 503");
	assert_int_equal(recv(idle[0], request, 1, 0), 0);
	assert_int_equal(recv(idle[1], request, 1, MSG_DONTWAIT), -1);
	metrics_server_close(&server);
	for (size_t i = 0; i < ARRAY_SIZE(idle); i++)
		close(idle[i]);
}

static void test_endless_input_ends_the_connection(UNUSED void **state)
{
	struct place place;
	AUTO(metrics_server_close) struct metrics_server *server = serve(&place);
	char request[20000];
	AUTO(fd_close) int fd = -1;

	(void)snprintf(request, sizeof(request),
		       "POST /metrics HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n%019000d", 0);
	fd = call(&place, request);
	assert_true(recv(fd, request, 1, 0) == 0 || errno == ECONNRESET);
	assert_answer(&place, GET, "HTTP/1.1 503");
	metrics_server_close(&server);
}

static void test_a_busy_port_is_named(UNUSED void **state)
{
	struct place place;
	AUTO(metrics_server_close) struct metrics_server *server = serve(&place);
	struct metrics_server *second = NULL;
	struct capture messages;

	capture_open_stderr(&messages);
	assert_int_equal(metrics_server_open(place.text, &second), -EADDRINUSE);
	assert_contains(capture_text(&messages), place.text);
	capture_close(&messages);
	metrics_server_close(&server);
}

static void count_sample(UNUSED const struct metric_sample *sample, void *count)
{
	++*(size_t *)count;
}

static void test_gauges_arrive_whole(void **state)
{
	struct snapshot *snapshot = ((struct sample *)*state)->snapshot;
	struct place place;
	AUTO(fd_close) int fd = bind_any(SOCK_DGRAM, &place);
	AUTO(statsd_close) struct statsd *statsd = NULL;
	char text[65536];
	size_t used = 0, awaited = 0;

	sample_add_holdings(*state);
	snapshot->cgroups.items[2].path = "/a,b|#c\n%";
	assert_int_equal(metrics_visit(snapshot, count_sample, &awaited), 0);
	assert_int_equal(statsd_open(place.text, &statsd), 0);
	assert_int_equal(statsd_send(statsd, snapshot), 0);
	while (awaited) {
		const ssize_t bytes = recv(fd, text + used, sizeof(text) - used - 1, 0);

		assert_in_range(bytes, 1, STATSD_DATAGRAM_BYTES);
		for (ssize_t i = 0; i < bytes; i++)
			awaited -= text[used++] == '\n';
		assert_int_equal(text[used - 1], '\n');
	}
	text[used] = '\0';
	assert_contains(text, "memacct_physical_bytes:17179869184|g\n");
	assert_contains(text, "\nmemacct_cgroup_info:1|g|#id:/db,unit:db.service\n");
	assert_contains(text, "_usage_bytes:5368709120|g|#id:/a%2Cb%7C%23c\\x0a%25\n");
}

static void test_a_sink_that_refuses_is_tried_again(void **state)
{
	const struct snapshot *snapshot = ((struct sample *)*state)->snapshot;
	struct place place, elsewhere;
	AUTO(fd_close) int fd = bind_any(SOCK_DGRAM, &place);
	AUTO(fd_close) int other = bind_any(SOCK_DGRAM, &elsewhere);
	AUTO(statsd_close) struct statsd *statsd = NULL;
	char byte;

	/* While it is connected elsewhere, the port is ours and yet refuses. */
	assert_int_equal(
		connect(fd, (struct sockaddr *)&elsewhere.address, sizeof(elsewhere.address)), 0);
	assert_int_equal(statsd_open(place.text, &statsd), 0);
	assert_int_equal(statsd_send(statsd, snapshot), -ECONNREFUSED);
	fd_close(&fd);
	fd = patient_socket(SOCK_DGRAM);
	assert_int_equal(bind(fd, (struct sockaddr *)&place.address, sizeof(place.address)), 0);
	assert_int_equal(statsd_send(statsd, snapshot), 0);
	assert_int_equal(recv(fd, &byte, 1, 0), 1);
	assert_int_equal(recv(other, &byte, 1, MSG_DONTWAIT), -1);
}

static void test_health_follows_the_reports(void **state)
{
	static const char ask[] = "GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n";
	struct place place;
	AUTO(metrics_server_close) struct metrics_server *server = serve(&place);

	assert_answer(&place, ask, "HTTP/1.1 503");
	assert_int_equal(metrics_server_publish(server, ((struct sample *)*state)->snapshot), 0);
	assert_answer(&place, ask, "HTTP/1.1 200");
	metrics_server_set_patience(server, 0);
	assert_answer(&place, ask, "The reports have stopped");
	assert_answer(&place, GET, "HTTP/1.1 200");
}

static void test_long_tags_keep_their_ends_and_stay_apart(void **state)
{
	struct snapshot *snapshot = ((struct sample *)*state)->snapshot;
	struct place place;
	AUTO(fd_close) int fd = bind_any(SOCK_DGRAM, &place);
	AUTO(statsd_close) struct statsd *statsd = NULL;
	char datagram[STATSD_DATAGRAM_BYTES + 1];
	const char *tags[2] = { "", "" };
	size_t count = 0;
	ssize_t bytes;

	snapshot->cgroups.count = 0;
	for (int i = 0; i < 2; i++) {
		struct cgroup *row = ARRAY_PUSH(&snapshot->cgroups);

		cgroup_forget_figures(row);
		row->path = names_format(&snapshot->names, "/%d/%0300d,end", i, 0);
		row->usage = MIB;
	}
	assert_int_equal(statsd_open(place.text, &statsd) ?: statsd_send(statsd, snapshot), 0);
	while ((bytes = recv(fd, datagram, sizeof(datagram) - 1, MSG_DONTWAIT)) > 0) {
		datagram[bytes] = '\0';
		for (const char *tag = datagram; (tag = strstr(tag, "|#id:")) && count < 2; tag++)
			tags[count++] = names_format(&snapshot->names, "%.*s",
						     (int)strcspn(tag + 2, "\n"), tag + 2);
	}
	assert_int_equal(strlen(tags[0]), 200);
	assert_contains(tags[1], "00%2Cend");
	assert_string_not_equal(tags[0], tags[1]);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, sample_setup, sample_teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_addresses),
		TEST(test_the_latest_report_is_served),
		TEST(test_health_follows_the_reports),
		TEST(test_long_tags_keep_their_ends_and_stay_apart),
		TEST(test_requests_are_bounded),
		TEST(test_endless_input_ends_the_connection),
		TEST(test_a_busy_port_is_named),
		TEST(test_gauges_arrive_whole),
		TEST(test_a_sink_that_refuses_is_tried_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
