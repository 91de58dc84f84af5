// SPDX-License-Identifier: MIT
/* The HTTP server. Once its thread runs, only that thread calls libevent. */
#include "sinks/metrics_server.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/thread.h"
#include "sinks/endpoint.h"
#include "output/metrics/prometheus.h"

#define HEADERS_MAX_BYTES 8192
#define BODY_MAX_BYTES 1024
#define INPUT_MAX_BYTES (2UL * HEADERS_MAX_BYTES)
#define CONNECTION_SECONDS 10 /* Prometheus's default timeout of a scrape */
#define BACKLOG 64

/* One report as text, shared by the replies that are sending it. */
struct response {
	struct metrics_server *server;
	atomic_int users;
	char *text;
	size_t bytes;
};

/*
 * evhttp 2.1 bounds neither the number of connections nor their age, and does not tell when one
 * ends. So we keep a reference to each one's stream until its deadline, or until it is displaced.
 */
struct connection {
	struct bufferevent *stream; /* NULL: the slot is free */
	struct event *deadline;
	uint64_t serial;
};

struct metrics_server {
	struct event_base *base;
	struct evhttp *http;
	struct evconnlistener *listener; /* owned by `http` */
	struct event *resume;
	struct event *stop;
	int stop_fd;
	pthread_t thread;
	bool running;
	struct connection connections[METRICS_SERVER_CONNECTIONS];
	uint64_t accepted;

	atomic_llong published_ns; /* CLOCK_MONOTONIC; 0 before the first report */
	atomic_llong patience_ns;
	atomic_llong response_bytes;
	pthread_mutex_t lock; /* guards `latest` */
	struct response *latest;
};

static void response_release(struct response *response)
{
	if (!response || --response->users)
		return;
	response->server->response_bytes -= (long long)response->bytes;
	free(response->text);
	free(response);
}

static void on_page_sent(const void *text, size_t bytes, void *response)
{
	(void)text;
	(void)bytes;
	response_release(response);
}

static void reply(struct evhttp_request *request, int status, const char *reason, const char *text)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

	evhttp_add_header(headers, "Connection", "close");
	if (text && evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
		evbuffer_add(evhttp_request_get_output_buffer(request), text, strlen(text));
	evhttp_send_reply(request, status, reason, NULL);
}

static void reply_with_response(struct evhttp_request *request, struct metrics_server *server)
{
	struct response *response;

	pthread_mutex_lock(&server->lock);
	response = server->latest;
	if (response)
		response->users++;
	pthread_mutex_unlock(&server->lock);

	if (!response) {
		reply(request, HTTP_SERVUNAVAIL, "Service Unavailable",
		      "No report is ready yet.\n");
	} else if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD) {
		response_release(response);
		reply(request, HTTP_OK, "OK", NULL);
	} else if (evbuffer_add_reference(evhttp_request_get_output_buffer(request), response->text,
					  response->bytes, on_page_sent, response)) {
		response_release(response);
		reply(request, HTTP_SERVUNAVAIL, "Service Unavailable", "Out of memory.\n");
	} else {
		reply(request, HTTP_OK, "OK", NULL);
	}
}

static void reply_with_health(struct evhttp_request *request, const struct metrics_server *server)
{
	const int64_t published_ns = server->published_ns;

	if (!published_ns)
		reply(request, HTTP_SERVUNAVAIL, "Service Unavailable",
		      "No report is ready yet.\n");
	else if (clock_now_ns(CLOCK_MONOTONIC) - published_ns > server->patience_ns)
		reply(request, HTTP_SERVUNAVAIL, "Service Unavailable",
		      "The reports have stopped.\n");
	else
		reply(request, HTTP_OK, "OK", "ok\n");
}

static void on_request(struct evhttp_request *request, void *server)
{
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request)) ?: "";
	const bool reads = evhttp_request_get_command(request) & (EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	const bool health = strcmp(path, "/healthz") == 0;

	if (!health && strcmp(path, "/metrics") != 0) {
		reply(request, HTTP_NOTFOUND, "Not Found", "The metrics are at /metrics.\n");
	} else if (reads && health) {
		reply_with_health(request, server);
	} else if (reads) {
		reply_with_response(request, server);
	} else {
		evhttp_add_header(evhttp_request_get_output_headers(request), "Allow", "GET, HEAD");
		reply(request, HTTP_BADMETHOD, "Method Not Allowed", "Use GET.\n");
	}
}

/* evhttp clears the callbacks when it is done with a stream. */
static bool connection_is_open(const struct connection *connection)
{
	bufferevent_event_cb on_event = NULL;

	if (connection->stream)
		bufferevent_getcb(connection->stream, NULL, NULL, &on_event, NULL);
	return on_event;
}

static void connection_end(struct connection *connection)
{
	if (!connection->stream)
		return;
	if (connection_is_open(connection))
		bufferevent_trigger_event(connection->stream, BEV_EVENT_READING | BEV_EVENT_TIMEOUT,
					  0);
	event_del(connection->deadline);
	bufferevent_decref(MOVE(connection->stream));
}

static void on_deadline(evutil_socket_t fd, short what, void *connection)
{
	(void)fd;
	(void)what;
	connection_end(connection);
}

/* evhttp's own limits miss a chunk's size line, and whatever follows the request. */
static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *argument)
{
	const struct connection *connection = argument;

	if (change->n_added && evbuffer_get_length(input) > INPUT_MAX_BYTES)
		event_active(connection->deadline, EV_TIMEOUT, 0);
}

/* The oldest gives way, so that idle clients cannot lock a scrape out. */
static struct connection *free_slot(struct metrics_server *server)
{
	struct connection *chosen = server->connections;

	for (size_t i = 0; i < ARRAY_SIZE(server->connections); i++) {
		struct connection *connection = &server->connections[i];

		if (!connection_is_open(connection)) {
			connection_end(connection);
			connection->serial = 0;
		}
		if (connection->serial < chosen->serial)
			chosen = connection;
	}
	connection_end(chosen);
	return chosen;
}

static void pause_accepting(struct metrics_server *server, time_t seconds)
{
	if (event_add(server->resume, &(struct timeval){ .tv_sec = seconds }) == 0)
		evconnlistener_disable(server->listener);
}

static void on_resume(evutil_socket_t fd, short what, void *argument)
{
	struct metrics_server *server = argument;

	(void)fd;
	(void)what;
	evconnlistener_enable(server->listener);
}

static struct bufferevent *on_connection(struct event_base *base, void *argument)
{
	struct metrics_server *server = argument;
	struct connection *connection = free_slot(server);

	/* A file descriptor is closed only in the next turn of the loop, so accept one in each. */
	pause_accepting(server, 0);
	connection->stream = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
	if (!connection->stream)
		return NULL;
	connection->serial = ++server->accepted;
	bufferevent_incref(connection->stream);
	evbuffer_add_cb(bufferevent_get_input(connection->stream), on_input, connection);
	event_add(connection->deadline, &(struct timeval){ .tv_sec = CONNECTION_SECONDS });
	return connection->stream;
}

static void on_stop(evutil_socket_t fd, short what, void *base)
{
	(void)fd;
	(void)what;
	event_base_loopbreak(base);
}

/* Without file descriptors or memory the listener stays readable, and the loop would spin. */
static void on_accept_error(struct evconnlistener *listener, void *http)
{
	static const struct timespec rest = { .tv_sec = 1 };

	(void)listener;
	(void)http;
	log_cause(-errno, "cannot accept a scrape");
	nanosleep(&rest, NULL);
}

static void *run(void *base)
{
	event_base_dispatch(base);
	return NULL;
}

static int create_loop(struct metrics_server *server)
{
	server->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (server->stop_fd < 0)
		return -errno;
	server->base = event_base_new();
	if (!server->base)
		return -ENOMEM;
	for (size_t i = 0; i < ARRAY_SIZE(server->connections); i++) {
		struct connection *connection = &server->connections[i];

		connection->deadline = evtimer_new(server->base, on_deadline, connection);
		if (!connection->deadline)
			return -ENOMEM;
	}
	server->resume = evtimer_new(server->base, on_resume, server);
	server->stop = event_new(server->base, server->stop_fd, EV_READ, on_stop, server->base);
	server->http = evhttp_new(server->base);
	if (!server->resume || !server->stop || !server->http || event_add(server->stop, NULL))
		return -ENOMEM;
	/* Every method reaches on_request(), which answers 405 where evhttp would say 501. */
	evhttp_set_allowed_methods(server->http, UINT16_MAX);
	evhttp_set_default_content_type(server->http, PROMETHEUS_CONTENT_TYPE);
	evhttp_set_max_headers_size(server->http, HEADERS_MAX_BYTES);
	evhttp_set_max_body_size(server->http, BODY_MAX_BYTES);
	evhttp_set_timeout(server->http, CONNECTION_SECONDS);
	evhttp_set_bevcb(server->http, on_connection, server);
	evhttp_set_gencb(server->http, on_request, server);
	return 0;
}

static int listen_on(struct metrics_server *server, const struct endpoint *endpoint)
{
	server->listener = evconnlistener_new_bind(
		server->base, NULL, NULL,
		LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE, BACKLOG,
		(const struct sockaddr *)&endpoint->address, (int)endpoint->address_bytes);
	if (!server->listener)
		return -errno;
	evconnlistener_set_error_cb(server->listener, on_accept_error);
	if (evhttp_bind_listener(server->http, server->listener))
		return 0;
	evconnlistener_free(server->listener);
	return -ENOMEM;
}

int metrics_server_open(const char *address, struct metrics_server **out)
{
	AUTO(metrics_server_close) struct metrics_server *server = NULL;
	struct endpoint endpoint;
	int err = endpoint_parse("--listen", address, "127.0.0.1", &endpoint);

	if (err)
		return err;
	server = calloc(1, sizeof(*server));
	if (!server)
		return log_errno(-ENOMEM, "cannot listen on %s", address);
	server->patience_ns = INT64_MAX;
	pthread_mutex_init(&server->lock, NULL);
	err = create_loop(server);
	if (!err)
		err = listen_on(server, &endpoint);
	if (!err)
		err = thread_start(&server->thread, run, server->base);
	if (err)
		return log_errno(err, "cannot listen on %s", address);
	server->running = true;
	*out = MOVE(server);
	return 0;
}

static void event_release(struct event *event)
{
	if (event)
		event_free(event);
}

void metrics_server_close(struct metrics_server **variable)
{
	struct metrics_server *server = *variable;

	if (!server)
		return;
	if (server->running) {
		eventfd_write(server->stop_fd, 1);
		pthread_join(server->thread, NULL);
	}
	for (size_t i = 0; i < ARRAY_SIZE(server->connections); i++) {
		connection_end(&server->connections[i]);
		event_release(server->connections[i].deadline);
	}
	if (server->http)
		evhttp_free(server->http);
	event_release(server->resume);
	event_release(server->stop);
	if (server->base)
		event_base_free(server->base);
	fd_close(&server->stop_fd);
	response_release(server->latest);
	pthread_mutex_destroy(&server->lock);
	memory_free(variable);
}

static int response_write(struct response *response, const struct snapshot *snapshot)
{
	FILE *out = open_memstream(&response->text, &response->bytes);
	bool failed;

	if (!out)
		return -ENOMEM;
	failed = prometheus_write(out, snapshot) || ferror(out);
	return fclose(out) || failed || !response->text ? -ENOMEM : 0;
}

int metrics_server_publish(struct metrics_server *server, const struct snapshot *snapshot)
{
	struct response *response = calloc(1, sizeof(*response)), *spare = response;
	int err;

	if (!response)
		return -ENOMEM;
	response->server = server;
	response->users = 1;
	err = response_write(response, snapshot);
	server->response_bytes += (long long)response->bytes;
	if (!err) {
		pthread_mutex_lock(&server->lock);
		spare = server->latest;
		server->latest = response;
		server->published_ns = clock_now_ns(CLOCK_MONOTONIC);
		pthread_mutex_unlock(&server->lock);
	}
	response_release(spare);
	return err;
}

void metrics_server_set_patience(struct metrics_server *server, int64_t patience_ns)
{
	server->patience_ns = patience_ns;
}

int64_t metrics_server_memory_bytes(const struct metrics_server *server)
{
	return (int64_t)sizeof(*server) + server->response_bytes;
}
