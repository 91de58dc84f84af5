// SPDX-License-Identifier: MIT
/* Allocation sites as text: a summary, then a few lines for each site. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "output/leaks/folded.h"
#include "output/format/paragraph.h"
#include "output/report/text_sections.h"

#define TERSE_FRAMES 12
#define TERSE_USER_FRAMES 20
#define TERSE_NAME_BYTES 48
/* Below this, resident memory beyond the live blocks is a program's stacks and data. */
#define HEAP_GAP_BYTES_MIN (16 << 20)
#define TERSE_OWNERS 3
#define DETAIL_INDENT 4

static const char *mark(bool estimated)
{
	return estimated ? "~" : "";
}

static const char *plural(int64_t count)
{
	return count == 1 ? "" : "s";
}

static void write_summary(FILE *out, const struct leaks_view *view)
{
	struct paragraph text = paragraph_begin(out, view->style, COLOUR_BOLD, "Still live");
	unsigned int kinds_left = view->list->kinds;

	paragraph_words(&text, "after %.1f s of tracing:", view->list->trace.seconds);
	for (enum site_kind kind = 0; kind < SITE_KINDS; kind++) {
		const struct site_total total = site_list_total(view->list, kind);

		kinds_left &= ~(1U << kind);
		if (view->list->kinds & 1U << kind)
			paragraph_phrase(
				&text, "%s %s%s%s", site_kind_name(kind), mark(total.estimated),
				style_size(view->style, total.bytes).text, kinds_left ? "," : "");
	}
	paragraph_end(&text);
}

static void write_heap(FILE *out, const struct leaks_view *view)
{
	const struct site_total live = site_list_total(view->list, SITE_HEAP);
	const int64_t resident = view->list->resident_bytes, gap = resident - live.bytes;
	const bool saw_all =
		view->command && !view->list->blind_spots.count && !view->list->trace.lost;
	struct paragraph text = paragraph_begin(out, view->style, COLOUR_BOLD, "Heap:");

	paragraph_words(&text, "%s%s is in live blocks, and %s became resident.",
			mark(live.estimated), style_size(view->style, live.bytes).text,
			style_size(view->style, resident).text);
	if (gap > MAX(live.bytes / 2, HEAP_GAP_BYTES_MIN) && !view->list->lost_bytes)
		paragraph_words(
			&text,
			"The other %s%s is %s fragmentation, freed memory that the allocator keeps, "
			"or not from malloc. --kind user shows who touched it.",
			mark(live.estimated), style_size(view->style, gap).text,
			saw_all ? "no leak of malloc's blocks: it is" :
				  "in blocks that the probes did not see allocated, or is");
	paragraph_end(&text);
}

static void write_command(FILE *out, const struct leaks_view *view)
{
	const struct command_outcome *command = view->command;
	struct paragraph text = paragraph_begin(out, view->style, COLOUR_BOLD, "Command:");

	paragraph_phrase(&text, "%s (%" PRId64 ")", command->name, command->pid);
	if (command->exit_status != UNKNOWN)
		paragraph_words(&text, "exited with status %" PRId64, command->exit_status);
	else if (command->signal != UNKNOWN)
		paragraph_words(&text, "was ended by signal %" PRId64 " (%s)", command->signal,
				strsignal((int)command->signal));
	else
		paragraph_words(&text, "was still running");
	paragraph_end(&text);
}

static void write_losses(FILE *out, const struct leaks_view *view)
{
	const struct site_list *list = view->list;
	struct paragraph text;

	if (!list->lost_bytes && !list->trace.lost)
		return;
	text = paragraph_begin(out, view->style, COLOUR_WARNING, "Lost:");
	paragraph_words(&text, "%s event%s and %s could not be recorded, and count for no site.",
			style_count(list->trace.lost).text, plural(list->trace.lost),
			style_size(view->style, list->lost_bytes).text);
	/* Only a full table loses bytes. */
	if (list->lost_bytes)
		paragraph_words(&text, "A filter or a larger --max-memory leaves more room.");
	paragraph_end(&text);
}

static void write_heading(FILE *out, const struct leaks_view *view, const struct site *site)
{
	const char *unit = site->kind == site_kind_name(SITE_USER) ? "page" : "allocation";
	const char *about = mark(site->estimated);
	char size[sizeof(struct size_text) + 1];
	struct paragraph text;

	(void)snprintf(size, sizeof(size), "%s%s", about,
		       style_size(view->style, site->bytes).text);
	text = paragraph_begin(out, view->style, COLOUR_BOLD, size);
	paragraph_phrase(&text, "%s%s%s:", site->kind, site->cache ? " " : "",
			 site->cache ? site->cache : "");
	paragraph_phrase(&text, "%s%s %s%s%s", about, style_count(site->count).text, unit,
			 plural(site->count), isnan(site->age) ? "" : ",");
	if (!isnan(site->age))
		paragraph_phrase(&text, "oldest %.1f s", site->age);
	paragraph_end(&text);
}

static void write_growth(FILE *out, const struct leaks_view *view, const struct site *site)
{
	struct paragraph text =
		paragraph_begin(out, view->style, site->growing ? COLOUR_WARNING : COLOUR_NONE,
				site->growing ? "  growing" : "  changed");

	paragraph_words(&text, "by %s%s, up in %" PRId64 " of %" PRId64 " interval%s",
			mark(site->estimated), style_size(view->style, site->growth).text,
			site->rises, view->list->intervals, plural(view->list->intervals));
	paragraph_end(&text);
}

static struct paragraph begin_detail(FILE *out, const struct style *style, const char *label)
{
	struct paragraph text = paragraph_begin(out, style, COLOUR_NONE, label);

	text.indent = DETAIL_INDENT;
	return text;
}

static void write_owners(FILE *out, const struct leaks_view *view, const struct site *site)
{
	const size_t count = site->owners.count;
	const size_t shown = view->verbose ? count : MIN(count, TERSE_OWNERS);
	struct paragraph text = begin_detail(out, view->style, "  by");

	for (size_t i = 0; i < shown; i++) {
		const struct site_owner *owner = &site->owners.items[i];
		const char *nameless = owner->pid ? "?" : "no known process";
		const char *comm = owner->comm ? owner->comm : nameless;
		const char *comma = i + 1 < shown ? "," : "";

		if (owner->pid)
			paragraph_phrase(&text, "%s (%" PRId64 ")%s", comm, owner->pid, comma);
		else
			paragraph_phrase(&text, "%s%s", comm, comma);
	}
	if (shown < count)
		paragraph_phrase(&text, "and %zu more", count - shown);
	if (site->cgroup)
		paragraph_phrase(&text, "in cgroup %s", site->cgroup);
	paragraph_end(&text);
}

/* Puts "..." for the arguments of templates. Rust's "<Type as Trait>::" keeps its outer pair. */
static const char *shorten(const char *name, char out[NAME_MAX_BYTES])
{
	size_t used = 0, depth = 0;

	if (strlen(name) <= TERSE_NAME_BYTES)
		return name;
	for (const char *at = name; *at && used + sizeof("<...") < NAME_MAX_BYTES; at++) {
		const bool follows_word =
			at > name && (isalnum((unsigned char)at[-1]) || strchr("_:", at[-1]));
		const bool is_operator = at - name >= 8 && strncmp(at - 8, "operator", 8) == 0;

		if (*at == '<' && (depth || (follows_word && !is_operator))) {
			if (!depth++)
				used += (size_t)sprintf(out + used, "<...");
			continue;
		}
		depth -= depth && *at == '>' && at[-1] != '-';
		if (!depth)
			out[used++] = *at;
	}
	out[used] = '\0';
	return depth ? name : out;
}

/* The standard libraries' inlined functions would crowd out the program's own. */
static bool is_worth_showing(const struct leaks_view *view, const struct site_frame *frame)
{
	return view->verbose || !frame->inlined || !frame->file ||
	       (!strstr(frame->file, "/include/c++/") && strncmp(frame->file, "/rustc/", 7) != 0);
}

static void write_frame(struct paragraph *text, const struct leaks_view *view,
			const struct site_frame *frame, bool is_first)
{
	char shortened[NAME_MAX_BYTES];
	const char *name = view->verbose ? frame->name : shorten(frame->name, shortened);
	const char *slash = frame->file && !view->verbose ? strrchr(frame->file, '/') : NULL;

	if (frame->line > 0)
		paragraph_phrase(text, "%s%s (%s:%" PRId64 ")", is_first ? "" : "< ", name,
				 slash ? slash + 1 : frame->file, frame->line);
	else
		paragraph_phrase(text, "%s%s", is_first ? "" : "< ", name);
}

static void write_stack(FILE *out, const struct leaks_view *view, const struct site *site)
{
	const bool is_user =
		site->kind == site_kind_name(SITE_USER) || site->kind == site_kind_name(SITE_HEAP);
	const size_t most = view->verbose ? SIZE_MAX : is_user ? TERSE_USER_FRAMES : TERSE_FRAMES;
	struct paragraph text = begin_detail(out, view->style, "  at");
	size_t count = 0;

	if (!site->frames.count)
		paragraph_words(&text, "an unknown stack");
	ARRAY_FOR_EACH(frame, &site->frames)
		if (is_worth_showing(view, *frame) && count++ < most)
			write_frame(&text, view, *frame, count == 1);
	if (count > most)
		paragraph_phrase(&text, "< %zu more", count - most);
	if (site->truncated)
		paragraph_phrase(&text, "< " FOLDED_CUT);
	paragraph_end(&text);
}

static void write_footer(FILE *out, const struct leaks_view *view, bool estimates)
{
	const size_t shown = view->sites->rows.count;

	if (shown < view->sites->matched || estimates || view->list->blind_spots.count)
		(void)fputc('\n', out);
	if (shown < view->sites->matched)
		(void)fprintf(out, "%zu of %zu sites " TEXT_MORE_ROWS, shown, view->sites->matched);
	if (estimates)
		(void)fputs(
			"~ is an estimate: scaled up from a sample, or not certain to be live.\n",
			out);
	ARRAY_FOR_EACH(sentence, &view->list->blind_spots) {
		struct paragraph text =
			paragraph_begin(out, view->style, COLOUR_BOLD, "Blind spot:");

		paragraph_words(&text, "%s", *sentence);
		paragraph_end(&text);
	}
}

int leaks_write_text(FILE *out, const struct leaks_view *view)
{
	bool estimates = false;

	write_summary(out, view);
	if (view->list->kinds & 1U << SITE_HEAP)
		write_heap(out, view);
	if (view->command)
		write_command(out, view);
	else if (view->list->process_ended)
		(void)fputs("The process ended during the trace.\n", out);
	write_losses(out, view);
	if (!view->sites->rows.count)
		(void)fputs("\nNo allocation that was traced is still live.\n", out);
	ARRAY_FOR_EACH(row, &view->sites->rows) {
		(void)fputc('\n', out);
		write_heading(out, view, *row);
		if (view->list->intervals)
			write_growth(out, view, *row);
		write_owners(out, view, *row);
		write_stack(out, view, *row);
	}
	ARRAY_FOR_EACH(site, &view->list->sites)
		estimates |= site->estimated;
	write_footer(out, view, estimates);
	return 0;
}
