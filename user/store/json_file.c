// SPDX-License-Identifier: MIT
/* Reads, decodes and parses a JSON file within limits of size and depth. */
#include "store/json_file.h"

#include <iconv.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/log.h"

#define FILE_MAX_MIB 256
#define FILE_MAX_BYTES ((size_t)FILE_MAX_MIB << 20)
#define DEPTH_MAX 32

/* json-c takes 780 bytes for a "{}". A report's densest rows have one in 36 bytes. */
#define BYTES_PER_CONTAINER_MIN 16
#define CONTAINERS_ALLOWED 10000

#define UTF8_MARK "\xef\xbb\xbf"
#define SPACES " \t\r\n"

/* Always followed by a zero. */
struct text {
	char *bytes;
	size_t count;
};

static void text_free(struct text *text)
{
	memory_free(&text->bytes);
}

static int refuse_foreign(const char *path)
{
	return log_error(
		-EBADMSG,
		"%s is neither a memacct recording nor a JSON report, which starts with '{'", path);
}

static int refuse_truncated(const char *path)
{
	return log_error(-EBADMSG, "%s is truncated: the JSON ends early", path);
}

/* Whether an object can follow, in any of the encodings. */
static bool may_be_json(const unsigned char *start, size_t bytes)
{
	for (size_t i = 0; i < bytes; i++)
		if (!strchr(SPACES UTF8_MARK "\xff\xfe", start[i]))
			return start[i] == '{';
	return true;
}

static int read_rest(const char *path, int fd, struct text *text)
{
	size_t room = text->count;
	struct stat status;
	ssize_t got = 1;
	bool too_large = !fstat(fd, &status) && (size_t)status.st_size > FILE_MAX_BYTES;

	while (got > 0 && !too_large) {
		if (text->count == room) {
			char *grown;

			room = MIN(2 * room + BUFSIZ, FILE_MAX_BYTES + 1);
			grown = realloc(text->bytes, room + 1);
			if (!grown)
				return log_errno(-ENOMEM, "cannot read %s", path);
			text->bytes = grown;
		}
		got = read(fd, text->bytes + text->count, room - text->count);
		if (got < 0)
			return log_errno(-errno, "cannot read %s", path);
		text->count += got;
		text->bytes[text->count] = '\0';
		too_large = text->count > FILE_MAX_BYTES;
	}
	if (too_large)
		return log_error(-EFBIG, "%s is over the limit of %d MiB for JSON; use record --db",
				 path, FILE_MAX_MIB);
	return 0;
}

static const char *utf16_encoding(const struct text *text)
{
	const unsigned char *bytes = (const unsigned char *)text->bytes;

	if (text->count < 2)
		return NULL;
	if (bytes[0] == 0xff || (bytes[0] && !bytes[1]))
		return "UTF-16LE";
	return bytes[0] == 0xfe || !bytes[0] ? "UTF-16BE" : NULL;
}

static int decode(const char *path, const char *encoding, struct text *text)
{
	size_t left = text->count, room = text->count / 2 * 3;
	AUTO(memory_free) char *decoded = calloc(room + 1, 1);
	char *in = text->bytes, *out = decoded;
	iconv_t converter;
	int err;

	if (!decoded)
		return log_errno(-ENOMEM, "cannot read %s", path);
	converter = iconv_open("UTF-8", encoding);
	if ((intptr_t)converter == -1)
		return log_errno(-errno, "cannot convert %s from %s", path, encoding);
	err = iconv(converter, &in, &left, &out, &room) == (size_t)-1 ? errno : 0;
	iconv_close(converter);
	if (err == EINVAL)
		return refuse_truncated(path);
	if (err)
		return log_error(-EBADMSG, "%s is damaged: it is not valid %s", path, encoding);
	text_free(text);
	text->count = out - decoded;
	text->bytes = MOVE(decoded);
	return 0;
}

static size_t line_at(const char *text, size_t offset)
{
	size_t line = 1;

	for (size_t i = 0; i < offset; i++)
		line += text[i] == '\n';
	return line;
}

/* Objects and arrays. After a comment or a single quote, which json-c allows, it counts too many.
 */
static size_t count_containers(const char *text, size_t bytes)
{
	bool quoted = false, plain = true;
	size_t count = 0;

	for (size_t i = 0; i < bytes; i++) {
		if (text[i] == '"')
			quoted = plain && !quoted;
		else if (quoted)
			i += text[i] == '\\';
		else if (text[i] == '/' || text[i] == '\'')
			plain = false;
		else
			count += text[i] == '{' || text[i] == '[';
	}
	return count;
}

static int parse(const char *path, const char *text, size_t bytes, struct json_object **out)
{
	AUTO(json_file_free) struct json_object *document = NULL;
	struct json_tokener *parser = json_tokener_new_ex(DEPTH_MAX);
	enum json_tokener_error error;
	size_t end;

	if (!parser)
		return log_errno(-ENOMEM, "cannot read %s", path);
	document = json_tokener_parse_ex(parser, text, (int)bytes);
	error = json_tokener_get_error(parser);
	end = MIN(json_tokener_get_parse_end(parser), bytes);
	json_tokener_free(parser);
	if (error == json_tokener_continue)
		return refuse_truncated(path);
	if (error == json_tokener_error_depth)
		return log_error(-EBADMSG, "%s is no report: it nests deeper than the limit of %d",
				 path, DEPTH_MAX);
	if (error != json_tokener_success)
		return log_error(-EBADMSG, "%s is not valid JSON: %s in line %zu", path,
				 json_tokener_error_desc(error), line_at(text, end));
	if (end + strspn(text + end, SPACES) < bytes)
		return log_error(-EBADMSG, "%s is not one JSON report: more follows in line %zu",
				 path, line_at(text, end));
	*out = MOVE(document);
	return 0;
}

int json_file_parse(const char *path, int fd, const void *start, size_t start_bytes,
		    struct json_object **out)
{
	AUTO(text_free) struct text text = { calloc(start_bytes + 1, 1), start_bytes };
	const char *json;
	int err;

	if (!text.bytes)
		return log_errno(-ENOMEM, "cannot read %s", path);
	if (!may_be_json(start, start_bytes))
		return refuse_foreign(path);
	memcpy(text.bytes, start, start_bytes);
	err = read_rest(path, fd, &text);
	if (!err && utf16_encoding(&text))
		err = decode(path, utf16_encoding(&text), &text);
	if (err)
		return err;
	json = text.bytes;
	while (strncmp(json, UTF8_MARK, strlen(UTF8_MARK)) == 0)
		json += strlen(UTF8_MARK);
	if (json[strspn(json, SPACES)] != '{')
		return refuse_foreign(path);
	if (count_containers(text.bytes, text.count) >
	    CONTAINERS_ALLOWED + text.count / BYTES_PER_CONTAINER_MIN)
		return log_error(
			-EBADMSG,
			"%s is no report: it has more objects and arrays than the limit of "
			"one in %d bytes",
			path, BYTES_PER_CONTAINER_MIN);
	return parse(path, json, text.count - (json - text.bytes), out);
}

void json_file_free(struct json_object **document)
{
	json_object_put(MOVE(*document));
}
