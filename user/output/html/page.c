// SPDX-License-Identifier: MIT
/* Escaping, and the frame of a page with its embedded style sheet and script. */
#include "output/html/page.h"

#include <stdarg.h>
#include <string.h>

#include "output/format/style.h"
#include "page.css.h"
#include "page.js.h"

static void write_text(FILE *out, const char *raw)
{
	char printable[STYLE_NAME_BYTES];
	const char *at = text_printable(raw ? raw : "?", printable, sizeof(printable));

	while (*at) {
		const size_t plain = strcspn(at, "&<>\"'");

		(void)fwrite(at, 1, plain, out);
		at += plain;
		if (*at)
			(void)fprintf(out, "&#%d;", *at++);
	}
}

void html_print(FILE *out, const char *markup, ...)
{
	const char *mark;
	va_list args;

	va_start(args, markup);
	while ((mark = strchr(markup, '%'))) {
		(void)fwrite(markup, 1, mark - markup, out);
		if (mark[1] == 's') {
			write_text(out, va_arg(args, const char *));
			markup = mark + strlen("%s");
		} else {
			(void)fprintf(out, "%ld", va_arg(args, int64_t));
			markup = mark + strlen("%ld");
		}
	}
	va_end(args);
	(void)fputs(markup, out);
}

/* The policy admits the one style sheet and the one script by their hashes, and nothing else. */
void html_begin_page(FILE *out, const char *kind, const char *host)
{
	html_print(out,
		   "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
		   "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
		   "style-src 'sha256-%s'; script-src 'sha256-%s'; base-uri 'none'; "
		   "form-action 'none'; require-trusted-types-for 'script'\">\n"
		   "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
		   "<title>%s: memacct %s</title>\n",
		   page_css_sha256, page_js_sha256, host, kind);
	(void)fprintf(out, "<style>%s</style>\n<script>%s</script>\n", page_css, page_js);
	html_print(out, "<header><p class=kind>memacct %s</p><h1>%s</h1><p class=hint>", kind,
		   host);
}

void html_end_header(FILE *out)
{
	html_print(out, "</p></header>\n<nav id=contents aria-label=Sections></nav>\n<main>\n");
}

void html_end_page(FILE *out)
{
	html_print(out, "</main>\n<footer>~ marks an estimate, and ? what is unknown. "
			"Point at a size for its exact bytes.</footer>\n</html>\n");
}

void html_begin_section(FILE *out, const char *id, const char *heading, const char *hint)
{
	html_print(out, "<section id='%s'><h2>%s</h2>\n", id, heading);
	if (hint)
		html_print(out, "<p class=hint>%s</p>\n", hint);
}

void html_end_section(FILE *out)
{
	html_print(out, "</section>\n");
}

void html_write_figure(FILE *out, const char *label, const char *value, const char *remark)
{
	html_print(out, "<div><dt>%s</dt><dd>%s <small>%s</small></dd></div>\n", label, value,
		   remark);
}

struct clock_text html_time(int64_t epoch_ns)
{
	struct clock_text out = clock_text(epoch_ns);
	char *fraction = strchr(out.text, '.');

	*strchr(out.text, 'T') = ' ';
	memcpy(fraction, " UTC", sizeof(" UTC"));
	return out;
}
