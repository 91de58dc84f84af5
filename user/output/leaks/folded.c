// SPDX-License-Identifier: MIT
/* Folded stacks: one line for each site, as flame graph tools read them. */
#include "output/leaks/folded.h"

#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"

static void write_name(FILE *out, const char *raw)
{
	char printable[STYLE_NAME_BYTES];

	for (const char *at = text_printable(*raw ? raw : "?", printable, sizeof(printable)); *at;
	     at++) {
		if (*at == ';')
			(void)fputs("\\x3b", out);
		else
			(void)fputc(*at, out);
	}
}

static char *fold(const struct site *site)
{
	char *path = NULL;
	size_t bytes;
	FILE *out = open_memstream(&path, &bytes);
	bool failed;

	if (!out)
		return NULL;
	(void)fprintf(out, "[%s%s]", site->kind, site->estimated ? ", estimated" : "");
	if (site->truncated)
		(void)fputs(";" FOLDED_CUT, out);
	for (size_t i = site->frames.count; i--;) {
		(void)fputc(';', out);
		write_name(out, site->frames.items[i]->name);
	}
	if (site->cache) {
		(void)fputs(";[", out);
		write_name(out, site->cache);
		(void)fputc(']', out);
	}
	failed = ferror(out);
	if (fclose(out) == 0 && !failed)
		return path;
	free(path);
	return NULL;
}

/* Takes over `path`, which is NULL if there was no memory for it. */
static int add_stack(struct folded *folded, char *path, int64_t bytes, bool estimated)
{
	struct folded_stack *stack = path ? ARRAY_PUSH(&folded->stacks) : NULL;

	if (!stack) {
		free(path);
		return -ENOMEM;
	}
	*stack = (struct folded_stack){ path, bytes, estimated };
	return 0;
}

int folded_fill(struct folded *folded, const struct leaks_view *view)
{
	ARRAY_FOR_EACH(row, &view->sites->rows) {
		const struct site *site = *row;

		if (add_stack(folded, fold(site), site->bytes, site->estimated))
			return -ENOMEM;
	}
	if (view->list->lost_bytes > 0)
		return add_stack(folded, strdup(FOLDED_LOST), view->list->lost_bytes, false);
	return 0;
}

void folded_free(struct folded *folded)
{
	ARRAY_FOR_EACH(stack, &folded->stacks)
		free(stack->path);
	ARRAY_FREE(&folded->stacks);
}

int leaks_write_folded(FILE *out, const struct leaks_view *view)
{
	AUTO(folded_free) struct folded folded = { 0 };
	int err = folded_fill(&folded, view);

	if (err)
		return err;
	ARRAY_FOR_EACH(stack, &folded.stacks)
		(void)fprintf(out, "%s %" PRId64 "\n", stack->path, stack->bytes);
	return 0;
}
