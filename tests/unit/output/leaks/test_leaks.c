// SPDX-License-Identifier: MIT
/* Made-up sites in every format. */
#include "output/leaks/leaks.h"

#include <json.h>
#include <string.h>
#include <zlib.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "testing.h"

#define FRAMES(...)                                                                                \
	.frames = (const char *const[]){ __VA_ARGS__ },                                            \
	.depth = sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(const char *)

/* A separator, a line break, markup, a terminal escape, U+FFFF and a byte outside UTF-8. */
#define ODD_FUNCTION "a;b\n<c>&\033\xef\xbf\xbf\xff"

struct made_up {
	struct site_list list;
	struct capture out;
};

static int setup(void **state)
{
	const struct allocation allocations[] = {
		{ SITE_SLAB, 2 * MIB, 8192, "dentry", 7, "find", "/a", UNKNOWN,
		  FRAMES("d_alloc", "sys_open", "entry"), .estimated = true },
		{ SITE_PAGES, 96 * MIB, 24576, NULL, 8, "cat", "/a/b", 9 * NS_PER_S,
		  FRAMES("pipe_write", "sys_write", "entry"), false },
		{ SITE_PAGES, 32 * MIB, 8192, NULL, 0, "kernel", NULL, 0,
		  FRAMES("tcp_send", "sys_write", "entry"), false },
		{ SITE_PAGES, 4 * MIB, 1024, NULL, 8, "cat", "/a/b", 0,
		  FRAMES("sys_write2", "entry"), false },
		{ SITE_USER, MIB, 256, NULL, 9, "x\ny", "/", 0, FRAMES(ODD_FUNCTION), false },
	};
	struct made_up *made_up = calloc(1, sizeof(*made_up));

	assert_non_null(made_up);
	made_up->list = (struct site_list){
		.trace = { .seconds = 10, .lost = 3 },
		.kinds = 1U << SITE_PAGES | 1U << SITE_SLAB | 1U << SITE_USER,
		.lost_bytes = 5 * MIB,
	};
	for (size_t i = 0; i < ARRAY_SIZE(allocations); i++)
		assert_int_equal(site_list_add(&made_up->list, &allocations[i]), 0);
	assert_int_equal(site_list_add_blind_spot(&made_up->list, "Not <this>."), 0);
	site_list_finish(&made_up->list);
	capture_open(&made_up->out);
	*state = made_up;
	return 0;
}

static int teardown(void **state)
{
	struct made_up *made_up = *state;

	site_list_free(&made_up->list);
	capture_close(&made_up->out);
	free(made_up);
	return 0;
}

static const char *render(struct made_up *made_up, size_t top,
			  int (*writer)(FILE *out, const struct leaks_view *view))
{
	static const struct style ascii = { .width = 80 };
	static const struct command_outcome command = { "make", 7, 2, UNKNOWN };
	AUTO(selection_free) struct selection sites = { 0 };
	const struct leaks_view view = { &made_up->list, &sites, &command, &ascii, false };

	assert_int_equal(selection_fill(&sites, &site_rows, &made_up->list.sites.any, NULL), 0);
	selection_rank(&sites, NULL, top);
	assert_int_equal(writer(made_up->out.stream, &view), 0);
	return capture_text(&made_up->out);
}

static void test_text(void **state)
{
	const char *text = render(*state, 0, leaks_write_text);

	assert_contains(text, "pages 132 MiB, slab ~2.0 MiB, user 1.0 MiB\n"
			      "Command: make (7) exited with status 2\n"
			      "Lost: 3 events and 5.0 MiB");
	assert_contains(text, "\n\n96.0 MiB pages: 24576 allocations, oldest 9.0 s\n"
			      "  by cat (8) in cgroup /a/b\n"
			      "  at pipe_write < sys_write < entry\n\n32.0 MiB");
	assert_contains(text, "\n~2.0 MiB slab dentry: ~8192 allocations\n");
	assert_contains(text, "Blind spot: Not <this>.\n");
	assert_lacks(text, "\033");
	assert_lacks(text, "x\ny");
}

static void test_a_cut_list_says_so(void **state)
{
	const char *text = render(*state, 1, leaks_write_text);

	assert_contains(text, "pages 132 MiB");
	assert_contains(text, "1 of 5 sites");
	assert_lacks(text, "tcp_send");
}

static void assert_json(struct json_object *document, const char *pointer, const char *expected)
{
	struct json_object *value;

	assert_int_equal(json_pointer_get(document, pointer, &value), 0);
	assert_string_equal(json_object_to_json_string_ext(value, 0), expected);
}

static void test_json(void **state)
{
	struct json_object *document = json_tokener_parse(render(*state, 0, leaks_write_json));

	assert_json(document, "/sites/0/bytes", "100663296");
	assert_json(document, "/sites/0/stack", "[\"pipe_write\",\"sys_write\",\"entry\"]");
	assert_json(document, "/sites/0/pids", "[8]");
	assert_json(document, "/sites/0/growth", "null");
	assert_json(document, "/sites/1/pids", "[]");
	assert_json(document, "/sites/3/cache", "\"dentry\"");
	assert_json(document, "/sites/3/estimated", "true");
	assert_json(document, "/sites/3/age", "null");
	assert_json(document, "/totals/vmalloc", "null");
	assert_json(document, "/trace/lost_bytes", "5242880");
	assert_json(document, "/command/exit_status", "2");
	json_object_put(document);
}

static void test_folded(void **state)
{
	assert_string_equal(render(*state, 0, leaks_write_folded),
			    "[pages];entry;sys_write;pipe_write 100663296\n"
			    "[pages];entry;sys_write;tcp_send 33554432\n"
			    "[pages];entry;sys_write2 4194304\n"
			    "[slab, estimated];entry;sys_open;d_alloc;[dentry] 2097152\n"
			    "[user];a\\x3bb\\x0a<c>&\\x1b\\xef\\xbf\\xbf\\xff 1048576\n"
			    "[lost] 5242880\n");
}

static void test_the_flame_graph_joins_shared_frames(void **state)
{
	const char *svg = render(*state, 0, leaks_write_svg);
	const char *joined = strstr(svg, "<title>sys_write: 128 MiB");

	assert_non_null(joined);
	assert_lacks(joined + 1, "<title>sys_write:");
	assert_contains(svg, "<title>all: ~140 MiB");
	/* After 5 MiB lost and 96 MiB in pipes. */
	assert_contains(svg, "data-start='105906176' data-bytes='33554432'><title>tcp_send:");
	assert_contains(svg, "&#60;c&#62;&#38;");
	assert_lacks(svg, "<this>");
	assert_lacks(svg, "\xef\xbf\xbf");
}

static void test_a_blind_spot_keeps_the_flame_graph_well_formed(void **state)
{
	struct made_up *made_up = *state;

	assert_int_equal(site_list_add_blind_spot(&made_up->list, "\xef\xbf\xbe \xef\xbf\xbf"), 0);
	assert_contains(render(made_up, 0, leaks_write_svg),
			"Blind spot: \\xef\\xbf\\xbe \\xef\\xbf\\xbf</text>");
}

static void test_an_empty_flame_graph_is_whole(void **state)
{
	struct made_up *made_up = *state;
	const char *svg;

	site_list_free(&made_up->list);
	svg = render(made_up, 0, leaks_write_svg);
	assert_contains(svg, "</script>\n</svg>\n");
	assert_lacks(svg, "class='frame'");
}

/* Its meaning is checked by the live tests, with protoc. */
static void test_pprof_takes_the_deepest_stack(void **state)
{
	struct made_up *made_up = *state;
	const char *frames[SITE_MAX_FRAMES + 1];
	const struct allocation deep = { .bytes = INT64_MAX / 2,
					 .frames = frames,
					 .depth = ARRAY_SIZE(frames) };
	unsigned char plain[16 * KIB];
	z_stream zip = { .next_out = plain, .avail_out = sizeof(plain) };

	for (size_t i = 0; i < ARRAY_SIZE(frames); i++)
		frames[i] = names_format(&made_up->list.names, "frame%zu", i);
	assert_int_equal(site_list_add(&made_up->list, &deep), 0);
	zip.next_in = (unsigned char *)render(made_up, 0, leaks_write_pprof);
	zip.avail_in = made_up->out.bytes;
	assert_int_equal(inflateInit2(&zip, MAX_WBITS + 16), Z_OK);
	assert_int_equal(inflate(&zip, Z_FINISH), Z_STREAM_END);
	assert_non_null(memmem(plain, zip.total_out, "frame127", strlen("frame127")));
	assert_null(memmem(plain, zip.total_out, "frame128", strlen("frame128")));
	assert_int_equal(inflateEnd(&zip), Z_OK);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(test_text, setup, teardown),
		cmocka_unit_test_setup_teardown(test_a_cut_list_says_so, setup, teardown),
		cmocka_unit_test_setup_teardown(test_json, setup, teardown),
		cmocka_unit_test_setup_teardown(test_folded, setup, teardown),
		cmocka_unit_test_setup_teardown(test_the_flame_graph_joins_shared_frames, setup,
						teardown),
		cmocka_unit_test_setup_teardown(test_a_blind_spot_keeps_the_flame_graph_well_formed,
						setup, teardown),
		cmocka_unit_test_setup_teardown(test_an_empty_flame_graph_is_whole, setup,
						teardown),
		cmocka_unit_test_setup_teardown(test_pprof_takes_the_deepest_stack, setup,
						teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
