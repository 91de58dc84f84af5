// SPDX-License-Identifier: MIT
/*
 * Allocation sites as a flame graph in one SVG file. It hangs from its root, so that a browser
 * shows the wide frames first. Each frame is a viewport of its own, which cuts its label.
 */
#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/hash.h"
#include "flame.js.h"
#include "output/leaks/folded.h"
#include "output/html/page.h"

#define HEADER_HEIGHT 84
#define ROW_HEIGHT 18
#define SMALLEST_SHARE 10000 /* a frame below this part of the whole is not drawn */

struct graph {
	FILE *out;
	const struct style *style;
	int64_t bytes;
};

/* Neighbouring stacks whose paths agree up to the end of this frame's name. */
struct frame {
	const struct folded_stack *first, *end;
	size_t name_end;
	size_t level;
	int64_t start, bytes;
	bool estimated;
};

static const char style_sheet[] =
	":root{color-scheme:light dark;--ground:#fff;--ink:#1c1c1c}"
	"@media(prefers-color-scheme:dark){:root{--ground:#16181c;--ink:#e6e6e6}"
	".frame rect{fill-opacity:.38}}"
	".ground{fill:var(--ground)}"
	"text{font:12px sans-serif;fill:var(--ink)}"
	"input{box-sizing:border-box;width:100%;font:12px sans-serif}"
	".heading{font-size:16px;font-weight:bold}"
	".frame{cursor:pointer}"
	".frame rect{stroke:var(--ground)}"
	".frame:hover rect{fill:#fff2a8}"
	".frame.match rect{fill:#2cc8f0;fill-opacity:.7}"
	".frame.chosen rect{stroke:var(--ink);stroke-width:4}";

/* The end of a name sorts before any character, which keeps a frame's stacks together. */
static int path_rank(char character)
{
	return character == ';' ? 1 : (unsigned char)character;
}

static int compare_paths(const void *a, const void *b)
{
	const char *first = ((const struct folded_stack *)a)->path;
	const char *second = ((const struct folded_stack *)b)->path;

	for (; *first && *first == *second; first++)
		second++;
	return path_rank(*first) - path_rank(*second);
}

/* The kind chooses the hue, and the name a shade of it. */
static void write_fill(FILE *out, const struct frame *frame, const char *name)
{
	static const int hues[SITE_KINDS] = {
		[SITE_PAGES] = 18,   [SITE_SLAB] = 44,	[SITE_VMALLOC] = 265,
		[SITE_PERCPU] = 200, [SITE_USER] = 125, [SITE_HEAP] = 320,
	};
	const int shade = (int)(hash_bytes(name, strlen(name)) % 12);
	int hue = 0, saturation = 0;

	for (enum site_kind kind = 0; frame->level && kind < SITE_KINDS; kind++) {
		const char *kind_name = site_kind_name(kind);

		if (strncmp(frame->first->path + 1, kind_name, strlen(kind_name)) == 0) {
			hue = hues[kind] + shade;
			saturation = 72;
		}
	}
	(void)fprintf(out, "<rect fill='hsl(%d,%d%%,%d%%)' width='100%%' height='100%%'/>", hue,
		      saturation, 68 + shade);
}

static void write_frame(const struct graph *graph, const struct frame *frame, const char *name)
{
	const double percent_per_byte = 100.0 / (double)graph->bytes;
	const struct size_text size = style_size(graph->style, frame->bytes);
	const char *about = frame->estimated ? "~" : "";

	(void)fprintf(
		graph->out,
		"<svg class='frame' x='%.4f%%' width='%.4f%%' y='%zu' height='%d' "
		"data-start='%" PRId64 "' data-bytes='%" PRId64 "'>",
		(double)frame->start * percent_per_byte, (double)frame->bytes * percent_per_byte,
		HEADER_HEIGHT + frame->level * ROW_HEIGHT, ROW_HEIGHT, frame->start, frame->bytes);
	html_print(graph->out, "<title>%s: %s%s, %s</title>", name, about, size.text,
		   style_share(frame->bytes, graph->bytes).text);
	write_fill(graph->out, frame, name);
	html_print(graph->out, "<text x='4' y='13'>%s (%s%s)</text></svg>\n", name, about,
		   size.text);
}

static void take_stack(struct frame *frame)
{
	frame->bytes += frame->end->bytes;
	frame->estimated |= frame->end->estimated;
	frame->end++;
}

static bool passes_through(const char *path, const struct frame *frame)
{
	return strncmp(path, frame->first->path, frame->name_end) == 0 &&
	       (!path[frame->name_end] || path[frame->name_end] == ';');
}

/* Writes the frames that begin at `stack`: those that the stack before it does not share. */
static void write_new_frames(const struct graph *graph, const struct folded *folded,
			     const struct folded_stack *stack, int64_t start)
{
	const struct folded_stack *last = folded->stacks.items + folded->stacks.count;
	const size_t length = strlen(stack->path);

	for (size_t at = 0, level = 1; at < length; level++) {
		struct frame frame = {
			.first = stack,
			.end = stack,
			.name_end = at + strcspn(stack->path + at, ";"),
			.level = level,
			.start = start,
		};
		char name[NAME_MAX_BYTES];

		if (stack == folded->stacks.items || !passes_through(stack[-1].path, &frame)) {
			while (frame.end < last && passes_through(frame.end->path, &frame))
				take_stack(&frame);
			if (frame.bytes < graph->bytes / SMALLEST_SHARE)
				return;
			(void)snprintf(name, sizeof(name), "%.*s", (int)(frame.name_end - at),
				       stack->path + at);
			write_frame(graph, &frame, name);
		}
		at = frame.name_end + 1;
	}
}

static size_t count_rows(const struct leaks_view *view)
{
	size_t deepest = 0;

	ARRAY_FOR_EACH(row, &view->sites->rows)
		deepest = MAX(deepest, ((const struct site *)*row)->frames.count);
	return deepest + 3; /* the root, the kind, and the cache or the mark of a cut */
}

static void write_header(FILE *out, const struct leaks_view *view, size_t notes_y)
{
	const struct site_list *list = view->list;
	size_t y = notes_y;

	(void)fprintf(
		out,
		"<?xml version='1.0' encoding='UTF-8'?>\n"
		"<svg xmlns='http://www.w3.org/2000/svg' width='100%%' height='%zu'>\n"
		"<title>memacct leaks</title>\n<style>%s</style>\n"
		"<rect class='ground' width='100%%' height='100%%'/>\n"
		"<text class='heading' x='4' y='22'>Still live after %.1f s of tracing</text>\n"
		"<text x='4' y='43'>%s; %zu of %zu sites. ~ marks an estimate. "
		"Click a frame to zoom in, and the top one to zoom out.</text>\n"
		"<foreignObject x='4' y='52' width='230' height='26'>"
		"<input xmlns='http://www.w3.org/1999/xhtml' id='search' type='search' "
		"aria-label='Search' placeholder='Search (/)'/></foreignObject>\n"
		"<text id='status' x='242' y='69' aria-live='polite'>"
		"Arrow keys choose a frame, Enter zooms to it, and Escape goes back.</text>\n",
		notes_y + (list->blind_spots.count + 1) * ROW_HEIGHT, style_sheet,
		list->trace.seconds, html_time(list->time_ns).text, view->sites->rows.count,
		view->sites->matched);
	ARRAY_FOR_EACH(sentence, &list->blind_spots) {
		y += ROW_HEIGHT;
		(void)fprintf(out, "<text x='4' y='%zu'>Blind spot: ", y);
		html_print(out, "%s</text>\n", *sentence);
	}
}

int leaks_write_svg(FILE *out, const struct leaks_view *view)
{
	AUTO(folded_free) struct folded folded = { 0 };
	struct graph graph = { .out = out, .style = view->style };
	struct frame root = { 0 };
	int64_t start = 0;
	int err = folded_fill(&folded, view);

	if (err)
		return err;
	ARRAY_SORT(&folded.stacks, compare_paths);
	root.end = folded.stacks.items;
	for (size_t i = 0; i < folded.stacks.count; i++)
		take_stack(&root);
	graph.bytes = root.bytes;

	write_header(out, view, HEADER_HEIGHT + count_rows(view) * ROW_HEIGHT);
	if (root.bytes)
		write_frame(&graph, &root, "all");
	ARRAY_FOR_EACH(stack, &folded.stacks) {
		write_new_frames(&graph, &folded, stack, start);
		start += stack->bytes;
	}
	(void)fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flame_js);
	return 0;
}
