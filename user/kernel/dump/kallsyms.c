// SPDX-License-Identifier: MIT
/* Decodes the compressed tables that scripts/kallsyms.c writes. */
#include "kernel/dump/kallsyms.h"

#include "base/cleanup.h"
#include "base/hash.h"
#include "base/log.h"

#define SYMBOLS_MAX ((uint32_t)1 << 20)
#define NAMES_BYTES_MAX ((size_t)32 << 20)
#define TOKENS 256
#define TOKEN_TABLE_BYTES 8192
#define LONG_LENGTH 0x80

/* The note does not say which of these the kernel uses. */
enum encoding {
	FROM_BASE,
	BELOW_BASE_OR_ABSOLUTE, /* x86-64 before 6.15, whose per-CPU symbols start at 0 */
	FROM_ITS_OWN_PLACE,	/* from 7.0 */
	ENCODINGS,
};

struct symbol {
	uint32_t name; /* an offset in `names` */
	uint32_t hash;
};

struct kallsyms {
	uint32_t count;
	enum encoding encoding;
	uint64_t base;
	uint64_t offsets_address;
	int32_t *offsets; /* by ascending address */
	struct symbol *symbols;
	uint8_t *names;
	size_t names_bytes;
	uint16_t token_index[TOKENS];
	char tokens[TOKEN_TABLE_BYTES + 1];
};

static uint64_t address_of(const struct kallsyms *kallsyms, uint32_t index)
{
	const int64_t offset = kallsyms->offsets[index];

	if (kallsyms->encoding == FROM_BASE)
		return kallsyms->base + (uint32_t)offset;
	if (kallsyms->encoding == BELOW_BASE_OR_ABSOLUTE)
		return offset >= 0 ? (uint64_t)offset : kallsyms->base - 1 - offset;
	return kallsyms->offsets_address + index * sizeof(int32_t) + offset;
}

/* Moves `at` past the length of one or two bytes, and returns that. */
static size_t take_length(const uint8_t *names, size_t *at)
{
	const size_t low = names[(*at)++];

	return low & LONG_LENGTH ? (low & ~LONG_LENGTH) | (size_t)names[(*at)++] << 7 : low;
}

/* Returns the name, which follows a letter for the symbol's type in `text`. */
static const char *expand(const struct kallsyms *kallsyms, size_t at,
			  char text[KALLSYMS_NAME_BYTES])
{
	size_t used = 0;

	for (size_t left = take_length(kallsyms->names, &at); left--; at++)
		for (const char *letter =
			     kallsyms->tokens +
			     kallsyms->token_index[kallsyms->names[at]] % TOKEN_TABLE_BYTES;
		     *letter && used + 1 < KALLSYMS_NAME_BYTES; letter++)
			text[used++] = *letter;
	text[used] = '\0';
	return text + (used > 0);
}

/* Nothing says how long the names are, so they are fetched page by page as far as they go. */
static int fetch_names(struct kallsyms *kallsyms, struct dump_memory *memory, size_t end)
{
	while (kallsyms->names_bytes < end) {
		const uint64_t next = dump_pages_number(memory->pages, "SYMBOL(kallsyms_names)") +
				      kallsyms->names_bytes;
		const size_t part = PAGE_BYTES - next % PAGE_BYTES;

		if (kallsyms->names_bytes + part > NAMES_BYTES_MAX ||
		    !dump_memory_read(memory, next, kallsyms->names + kallsyms->names_bytes, part))
			return -EBADMSG;
		kallsyms->names_bytes += part;
	}
	return 0;
}

static int index_names(struct kallsyms *kallsyms, struct dump_memory *memory)
{
	char text[KALLSYMS_NAME_BYTES];
	size_t at = 0;

	for (uint32_t i = 0; i < kallsyms->count; i++) {
		const size_t start = at;
		const char *name;
		size_t length;

		if (fetch_names(kallsyms, memory, at + 2))
			return -EBADMSG;
		length = take_length(kallsyms->names, &at);
		at += length;
		if (!length || length > KALLSYMS_NAME_BYTES || fetch_names(kallsyms, memory, at))
			return -EBADMSG;
		name = expand(kallsyms, start, text);
		kallsyms->symbols[i] = (struct symbol){ start, hash_bytes(name, strlen(name)) };
	}
	return 0;
}

static bool read_table(struct dump_memory *memory, const char *key, void *to, size_t bytes)
{
	return dump_memory_read(memory, dump_pages_number(memory->pages, key), to, bytes);
}

static int read_tables(struct kallsyms *kallsyms, struct dump_memory *memory)
{
	const uint64_t text = dump_pages_number(memory->pages, "SYMBOL(_stext)");
	int err;

	read_table(memory, "SYMBOL(kallsyms_num_syms)", &kallsyms->count, sizeof(kallsyms->count));
	if (!kallsyms->count || kallsyms->count > SYMBOLS_MAX)
		return -EBADMSG;
	kallsyms->offsets = calloc(kallsyms->count, sizeof(*kallsyms->offsets));
	kallsyms->symbols = calloc(kallsyms->count, sizeof(*kallsyms->symbols));
	kallsyms->names = malloc(NAMES_BYTES_MAX); /* of which only what is used takes memory */
	if (!kallsyms->offsets || !kallsyms->symbols || !kallsyms->names)
		return -ENOMEM;
	kallsyms->offsets_address = dump_pages_number(memory->pages, "SYMBOL(kallsyms_offsets)");
	read_table(memory, "SYMBOL(kallsyms_relative_base)", &kallsyms->base,
		   sizeof(kallsyms->base));
	if (!dump_memory_read(memory, kallsyms->offsets_address, kallsyms->offsets,
			      kallsyms->count * sizeof(*kallsyms->offsets)) ||
	    !read_table(memory, "SYMBOL(kallsyms_token_index)", kallsyms->token_index,
			sizeof(kallsyms->token_index)) ||
	    !read_table(memory, "SYMBOL(kallsyms_token_table)", kallsyms->tokens,
			TOKEN_TABLE_BYTES))
		return -EBADMSG;
	err = index_names(kallsyms, memory);
	for (; !err && kallsyms->encoding < ENCODINGS; kallsyms->encoding++)
		if (text && kallsyms_address(kallsyms, "_stext") == text)
			return 0;
	return -EBADMSG;
}

int kallsyms_load(struct dump_memory *memory, const char *path, struct kallsyms **out)
{
	AUTO(kallsyms_free) struct kallsyms *kallsyms = calloc(1, sizeof(*kallsyms));
	const char *release = dump_pages_note(memory->pages, "OSRELEASE") ?: "?";
	int err;

	if (!dump_pages_note(memory->pages, "SYMBOL(kallsyms_offsets)"))
		return log_error(
			ERR_UNSUPPORTED,
			"%s is of Linux %.*s, which does not say where its symbols are; dumps need Linux 6.1 or later, with CONFIG_KALLSYMS=y",
			path, (int)strcspn(release, "\n"), release);
	err = kallsyms ? read_tables(kallsyms, memory) : -ENOMEM;
	if (err)
		return err == -ENOMEM ? log_errno(err, "cannot read %s", path) :
					dump_memory_refuse(memory, path, "the kernel's symbols");
	*out = MOVE(kallsyms);
	return 0;
}

void kallsyms_free(struct kallsyms **kallsyms)
{
	if (!*kallsyms)
		return;
	free((*kallsyms)->offsets);
	free((*kallsyms)->symbols);
	free((*kallsyms)->names);
	memory_free(kallsyms);
}

int64_t kallsyms_memory_bytes(const struct kallsyms *kallsyms)
{
	return (int64_t)(kallsyms->names_bytes +
			 kallsyms->count * (sizeof(int32_t) + sizeof(struct symbol)));
}

uint64_t kallsyms_address(const struct kallsyms *kallsyms, const char *name)
{
	const uint32_t hash = hash_bytes(name, strlen(name));
	char text[KALLSYMS_NAME_BYTES];

	for (uint32_t i = 0; i < kallsyms->count; i++)
		if (kallsyms->symbols[i].hash == hash &&
		    strcmp(expand(kallsyms, kallsyms->symbols[i].name, text), name) == 0)
			return address_of(kallsyms, i);
	return 0;
}

bool kallsyms_name(const struct kallsyms *kallsyms, uint64_t address, char *name, size_t name_bytes)
{
	uint32_t low = 0, high = kallsyms->count;
	char text[KALLSYMS_NAME_BYTES];

	while (high - low > 1) {
		const uint32_t middle = (low + high) / 2;

		if (address_of(kallsyms, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	/* Per-CPU symbols can lie far below the image. */
	if (high == kallsyms->count || address - address_of(kallsyms, low) > UINT32_MAX ||
	    address_of(kallsyms, high) - address_of(kallsyms, low) > UINT32_MAX)
		return false;
	/* Of several names for one address, the kernel prints the first. */
	while (low && address_of(kallsyms, low - 1) == address_of(kallsyms, low))
		low--;
	(void)snprintf(name, name_bytes, "%s", expand(kallsyms, kallsyms->symbols[low].name, text));
	return true;
}
