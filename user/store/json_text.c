// SPDX-License-Identifier: MIT
/* Reads and decodes a JSON file within a limit of size. */
#include "store/json_text.h"

#include <iconv.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/minmax.h"
#include "store/database.h"
#include "store/unpack.h"

#define FILE_MAX_GIB 16
/* The size of a pipe or a compressed file shows only once that much memory has been taken. */
#define PIPE_MAX_GIB 1

#define UTF8_MARK "\xef\xbb\xbf"

void json_text_free(struct json_text *text)
{
	memory_free(&text->bytes);
}

static int refuse_foreign(const char *path)
{
	return log_error(
		-EBADMSG,
		"%s is neither a memacct recording nor a JSON report, which starts with '{'", path);
}

int json_refuse_truncated(const char *path)
{
	return log_error(-EBADMSG, "%s is truncated: the JSON ends early", path);
}

/* Whether an object can follow, in any of the encodings. */
static bool may_be_json(const unsigned char *start, size_t bytes)
{
	for (size_t i = 0; i < bytes; i++)
		if (!strchr(JSON_SPACES UTF8_MARK "\xff\xfe", start[i]))
			return start[i] == '{';
	return true;
}

/* Reads through the unpacker if there is one. */
static ssize_t read_some(const char *path, int fd, struct unpacker *unpacker, char *out,
			 size_t bytes)
{
	const ssize_t got = unpacker ? unpack_read(unpacker, out, bytes) : read(fd, out, bytes);

	return got < 0 && !unpacker ? log_errno(-errno, "cannot read %s", path) : got;
}

static int read_rest(const char *path, int fd, struct unpacker *unpacker, struct json_text *text)
{
	size_t room = text->count;
	struct stat status;
	ssize_t got = 1;
	const bool is_file = !unpacker && !fstat(fd, &status) && S_ISREG(status.st_mode);
	const size_t limit = (size_t)(is_file ? FILE_MAX_GIB : PIPE_MAX_GIB) << 30;
	bool too_large = is_file && (size_t)status.st_size > limit;

	while (got > 0 && !too_large) {
		if (text->count == room) {
			char *grown;

			room = MIN(2 * room + BUFSIZ, limit + 1);
			grown = realloc(text->bytes, room + 1);
			if (!grown)
				return log_errno(-ENOMEM, "cannot read %s", path);
			text->bytes = grown;
		}
		got = read_some(path, fd, unpacker, text->bytes + text->count, room - text->count);
		if (got < 0)
			return (int)got;
		if (!text->count && database_has_magic((unsigned char *)text->bytes, got))
			return log_error(-EBADMSG,
					 "%s is a compressed recording; decompress it first", path);
		if (!text->count && !may_be_json((unsigned char *)text->bytes, got))
			return refuse_foreign(path);
		text->count += got;
		text->bytes[text->count] = '\0';
		too_large = text->count > limit;
	}
	if (too_large)
		return log_error(-EFBIG, "%s is over the limit of %zu GiB for JSON%s", path,
				 limit >> 30,
				 is_file  ? "; use record --db" :
				 unpacker ? " that is compressed; decompress it first" :
					    " from a pipe; save it to a file");
	return 0;
}

static const char *utf16_encoding(const struct json_text *text)
{
	const unsigned char *bytes = (const unsigned char *)text->bytes;

	if (text->count < 2)
		return NULL;
	if (bytes[0] == 0xff || (bytes[0] && !bytes[1]))
		return "UTF-16LE";
	return bytes[0] == 0xfe || !bytes[0] ? "UTF-16BE" : NULL;
}

static int decode(const char *path, const char *encoding, struct json_text *text)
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
		return json_refuse_truncated(path);
	if (err)
		return log_error(-EBADMSG, "%s is damaged: it is not valid %s", path, encoding);
	json_text_free(text);
	text->count = out - decoded;
	text->bytes = MOVE(decoded);
	return 0;
}

int json_text_read(const char *path, int fd, const void *start, size_t start_bytes,
		   struct json_text *out)
{
	AUTO(json_text_free) struct json_text text = { calloc(start_bytes + 1, 1), start_bytes };
	AUTO(unpack_close) struct unpacker *unpacker = NULL;
	int err;

	if (!text.bytes)
		return log_errno(-ENOMEM, "cannot read %s", path);
	memcpy(text.bytes, start, start_bytes);
	if (!may_be_json(start, start_bytes)) {
		err = unpack_open(path, fd, start, start_bytes, &unpacker);
		if (err)
			return err == -ENOEXEC ? refuse_foreign(path) : err;
		text.count = 0;
	}
	err = read_rest(path, fd, unpacker, &text);
	if (!err && utf16_encoding(&text))
		err = decode(path, utf16_encoding(&text), &text);
	if (err)
		return err;
	for (char *mark = text.bytes; strncmp(mark, UTF8_MARK, strlen(UTF8_MARK)) == 0;
	     mark += strlen(UTF8_MARK))
		memset(mark, ' ', strlen(UTF8_MARK));
	if (text.bytes[strspn(text.bytes, JSON_SPACES)] != '{')
		return refuse_foreign(path);
	*out = (struct json_text){ MOVE(text.bytes), text.count };
	return 0;
}
