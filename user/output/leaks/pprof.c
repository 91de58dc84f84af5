// SPDX-License-Identifier: MIT
/*
 * Allocation sites as a gzipped heap profile for pprof. The fields of a protocol buffer may come
 * in any order, so each string and function is written where it is first needed.
 */
#define ZLIB_CONST
#include <zlib.h>

#include "base/clock.h"
#include "base/hash.h"
#include "output/leaks/folded.h"

/* Field numbers, from pprof's profile.proto. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME_NS = 9,
	PROFILE_DURATION_NS = 10,
	PROFILE_COMMENT = 13,
};
enum {
	PAIR_FIRST = 1,
	PAIR_SECOND = 2
}; /* of ValueType, Label and Function */
enum {
	SAMPLE_LOCATION = 1,
	SAMPLE_VALUE = 2,
	SAMPLE_LABEL = 3
};
enum {
	MAPPING_ID = 1,
	MAPPING_HAS_FUNCTIONS = 7
};
enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER = 2
};
enum {
	FUNCTION_SYMBOL = 3,
	FUNCTION_FILE = 4
};
enum wire_type {
	WIRE_NUMBER = 0,
	WIRE_BYTES = 2
};

#define ONLY_MAPPING 1
#define GZIP_WINDOW (MAX_WBITS + 16)
#define ZLIB_MEMORY_LEVEL 8
#define FIELD_MAX_BYTES 11 /* a tag and a number */
#define SAMPLE_OTHER_FIELDS 16

/* Has room for the largest, which is a sample. */
struct message {
	uint8_t data[(SITE_MAX_FUNCTIONS + SAMPLE_OTHER_FIELDS) * FIELD_MAX_BYTES];
	size_t bytes;
};

struct string {
	UT_hash_handle hh;
	uint64_t index;
};

struct location {
	UT_hash_handle hh;
	const struct site_frame *frame;
	uint64_t id; /* also that of its function: pprof merges functions that are alike */
};

struct profile {
	FILE *out;
	z_stream zip;
	struct string *strings;
	struct location *locations;
	int err;
};

static void put_varint(struct message *message, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		message->data[message->bytes++] = value | 0x80;
	message->data[message->bytes++] = value;
}

static void put_field(struct message *message, unsigned int field, enum wire_type type,
		      uint64_t value)
{
	put_varint(message, field << 3 | type);
	put_varint(message, value);
}

static void put_number(struct message *message, unsigned int field, uint64_t value)
{
	put_field(message, field, WIRE_NUMBER, value);
}

static void put_message(struct message *message, unsigned int field, const struct message *inner)
{
	put_field(message, field, WIRE_BYTES, inner->bytes);
	memcpy(message->data + message->bytes, inner->data, inner->bytes);
	message->bytes += inner->bytes;
}

static void compress_bytes(struct profile *profile, const void *data, size_t bytes, int flush)
{
	uint8_t packed[BUFSIZ];

	profile->zip.next_in = data;
	profile->zip.avail_in = bytes;
	do {
		profile->zip.next_out = packed;
		profile->zip.avail_out = sizeof(packed);
		(void)deflate(&profile->zip, flush); /* it fails only on misuse */
		(void)fwrite(packed, 1, sizeof(packed) - profile->zip.avail_out, profile->out);
	} while (!profile->zip.avail_out);
}

static void write_field(struct profile *profile, unsigned int field, enum wire_type type,
			uint64_t value)
{
	struct message head = { 0 };

	put_field(&head, field, type, value);
	compress_bytes(profile, head.data, head.bytes, Z_NO_FLUSH);
}

static void write_bytes(struct profile *profile, unsigned int field, const void *data, size_t bytes)
{
	write_field(profile, field, WIRE_BYTES, bytes);
	compress_bytes(profile, data, bytes, Z_NO_FLUSH);
}

static void write_message(struct profile *profile, unsigned int field,
			  const struct message *message)
{
	write_bytes(profile, field, message->data, message->bytes);
}

static struct message pair(uint64_t first, uint64_t second)
{
	struct message message = { 0 };

	put_number(&message, PAIR_FIRST, first);
	put_number(&message, PAIR_SECOND, second);
	return message;
}

/* `text` must outlive the profile. pprof prints strings as they are, hence the escapes. */
static struct string *intern(struct profile *profile, const char *text)
{
	char printable[STYLE_NAME_BYTES];
	struct string *string;

	HASH_FIND_STR(profile->strings, text, string);
	if (string)
		return string;
	string = calloc(1, sizeof(*string));
	if (string) {
		string->index = HASH_COUNT(profile->strings);
		HASH_ADD_KEYPTR(hh, profile->strings, text, strlen(text), string);
	}
	if (!string || !HASH_ADDED(string)) {
		free(string);
		profile->err = -ENOMEM;
		return NULL;
	}
	text_printable(text, printable, sizeof(printable));
	write_bytes(profile, PROFILE_STRING, printable, strlen(printable));
	return string;
}

static uint64_t string_index(struct profile *profile, const char *text)
{
	const struct string *string = intern(profile, text);

	return string ? string->index : 0;
}

static struct message string_pair(struct profile *profile, const char *first, const char *second)
{
	const uint64_t first_index = string_index(profile, first);

	return pair(first_index, string_index(profile, second));
}

static void write_location(struct profile *profile, const struct site_frame *frame, uint64_t id)
{
	struct message function = pair(id, string_index(profile, *frame->name ? frame->name : "?"));
	struct message line = { 0 }, location = { 0 };

	if (frame->symbol != frame->name)
		put_number(&function, FUNCTION_SYMBOL, string_index(profile, frame->symbol));
	if (frame->file)
		put_number(&function, FUNCTION_FILE, string_index(profile, frame->file));
	write_message(profile, PROFILE_FUNCTION, &function);
	put_number(&line, LINE_FUNCTION, id);
	if (frame->line > 0)
		put_number(&line, LINE_NUMBER, frame->line);
	put_number(&location, LOCATION_ID, id);
	put_number(&location, LOCATION_MAPPING, ONLY_MAPPING);
	put_message(&location, LOCATION_LINE, &line);
	write_message(profile, PROFILE_LOCATION, &location);
}

/* Frames are pooled, so each has one address. */
static uint64_t location_id(struct profile *profile, const struct site_frame *frame)
{
	struct location *location;

	HASH_FIND_PTR(profile->locations, &frame, location);
	if (location)
		return location->id;
	location = calloc(1, sizeof(*location));
	if (location) {
		location->frame = frame;
		location->id = HASH_COUNT(profile->locations) + 1;
		HASH_ADD_PTR(profile->locations, frame, location);
	}
	if (!location || !HASH_ADDED(location)) {
		free(location);
		profile->err = -ENOMEM;
		return 0;
	}
	write_location(profile, frame, location->id);
	return location->id;
}

static void put_label(struct profile *profile, struct message *sample, const char *key,
		      const char *value)
{
	struct message label;

	if (!value)
		return;
	label = string_pair(profile, key, value);
	put_message(sample, SAMPLE_LABEL, &label);
}

/* A site without a stack stands under `stand_in`, since pprof would not show it. */
static void write_sample(struct profile *profile, const struct site *site,
			 const struct site_frame *stand_in)
{
	struct message sample = { 0 };
	static const struct site_frame cut = { .name = FOLDED_CUT, .symbol = FOLDED_CUT };

	ARRAY_FOR_EACH(frame, &site->frames)
		put_number(&sample, SAMPLE_LOCATION, location_id(profile, *frame));
	if (!site->frames.count || site->truncated)
		put_number(&sample, SAMPLE_LOCATION,
			   location_id(profile, site->truncated ? &cut : stand_in));
	put_number(&sample, SAMPLE_VALUE, MAX(site->count, 0));
	put_number(&sample, SAMPLE_VALUE, site->bytes);
	put_label(profile, &sample, "kind", site->kind);
	put_label(profile, &sample, "cache", site->cache);
	put_label(profile, &sample, "cgroup", site->cgroup);
	put_label(profile, &sample, "estimated", site->estimated ? "true" : NULL);
	write_message(profile, PROFILE_SAMPLE, &sample);
}

static void write_header(struct profile *profile, const struct site_list *list)
{
	const int64_t duration_ns = llround(list->trace.seconds * NS_PER_S);
	struct message type, mapping = { 0 };

	(void)intern(profile, ""); /* must be the first */
	type = string_pair(profile, "inuse_objects", "count");
	write_message(profile, PROFILE_SAMPLE_TYPE, &type);
	type = string_pair(profile, "inuse_space", "bytes");
	write_message(profile, PROFILE_SAMPLE_TYPE, &type);
	/* Keeps pprof from looking for a binary. */
	put_number(&mapping, MAPPING_ID, ONLY_MAPPING);
	put_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
	write_message(profile, PROFILE_MAPPING, &mapping);
	write_field(profile, PROFILE_TIME_NS, WIRE_NUMBER, list->time_ns - duration_ns);
	write_field(profile, PROFILE_DURATION_NS, WIRE_NUMBER, duration_ns);
	ARRAY_FOR_EACH(sentence, &list->blind_spots)
		write_field(profile, PROFILE_COMMENT, WIRE_NUMBER,
			    string_index(profile, *sentence));
}

int leaks_write_pprof(FILE *out, const struct leaks_view *view)
{
	static const struct site_frame unknown = { .name = "?", .symbol = "?" };
	static const struct site_frame nowhere = { .name = FOLDED_LOST, .symbol = FOLDED_LOST };
	const struct site lost = { .bytes = view->list->lost_bytes };
	struct profile profile = { .out = out };

	if (deflateInit2(&profile.zip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
			 ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return -ENOMEM;
	write_header(&profile, view->list);
	ARRAY_FOR_EACH(row, &view->sites->rows)
		write_sample(&profile, *row, &unknown);
	if (lost.bytes > 0)
		write_sample(&profile, &lost, &nowhere);
	compress_bytes(&profile, NULL, 0, Z_FINISH);
	(void)deflateEnd(&profile.zip);
	HASH_FREE_ALL(profile.strings);
	HASH_FREE_ALL(profile.locations);
	return profile.err;
}
