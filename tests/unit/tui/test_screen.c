// SPDX-License-Identifier: MIT
/* Frames and keys go in, and the screen of ncurses is read back. */
#include <curses.h>
#include <locale.h>
#include <string.h>

#include "base/clock.h"
#include "tui/draw.h"
#include "tui/keys.h"
#include "sample.h"
#include "testing.h"

#define ESCAPE "\033"

struct rig {
	struct sample *sample;
	struct snapshot *census;
	struct tick tick;
	struct browser *browser;
	FILE *device;
	SCREEN *screen;
	char text[65536];
	char selected[8192]; /* the line of the cursor */
};

static void show_census(struct rig *rig)
{
	rig->census->time_ns += NS_PER_S;
	assert_int_equal(browser_show(rig->browser, &(struct frame){ .census = rig->census }), 0);
}

static void start(struct rig *rig, bool unicode, struct query query)
{
	assert_non_null(setlocale(LC_CTYPE, unicode ? "C.UTF-8" : "C"));
	rig->screen = newterm("vt100", rig->device, rig->device);
	assert_non_null(rig->screen);
	resizeterm(24, 80);
	assert_int_equal(browser_new(&(struct style){ .unicode = unicode }, &query, &rig->browser),
			 0);
	show_census(rig);
}

static int setup(void **state)
{
	struct rig *rig = *state = calloc(1, sizeof(*rig));

	if (!rig || sample_setup((void **)&rig->sample))
		return -1;
	sample_add_holdings(rig->sample);
	rig->census = rig->sample->snapshot;
	rig->device = fopen("/dev/null", "r+");
	return !rig->device;
}

static int teardown(void **state)
{
	struct rig *rig = *state;

	browser_free(&rig->browser);
	tick_free(&rig->tick);
	endwin();
	delscreen(rig->screen);
	(void)fclose(rig->device);
	sample_teardown((void **)&rig->sample);
	free(rig);
	return 0;
}

/* Returns the screen after the keys. */
static const char *press(struct rig *rig, const char *keys)
{
	size_t used = 0;

	while (*keys)
		assert_true(keys_press(rig->browser, (unsigned char)*keys++) >= 0);
	assert_int_equal(draw_screen(rig->browser), 0);
	rig->selected[0] = '\0';
	for (int y = 0; y < LINES; y++) {
		wchar_t line[256] = { 0 };

		mvinnwstr(y, 0, line, COLS);
		if (mvinch(y, 0) & mvinch(y, COLS - 1) & A_REVERSE)
			(void)snprintf(rig->selected, sizeof(rig->selected), "%ls", line);
		used += snprintf(rig->text + used, sizeof(rig->text) - used, "%ls\n", line);
	}
	return rig->text;
}

static void assert_before(const char *text, const char *first, const char *second)
{
	assert_contains(text, first);
	assert_contains(strstr(text, first), second);
}

static void test_the_bar_is_proportional(void **state)
{
	struct rig *rig = *state;

	memset(rig->census->sheet.lines, 0, sizeof(rig->census->sheet.lines));
	rig->census->sheet.lines[LINE_PROCESS_ANON] = 8 * GIB;
	rig->census->sheet.lines[LINE_KERNEL_SLAB] = 2 * GIB;
	rig->census->sheet.lines[LINE_FREE_BUDDY] = 6 * GIB;
	start(rig, false, (struct query){ 0 });
	resizeterm(24, 41);
	assert_contains(press(rig, ""), "\n16.0 GiB PPPPPPPPPPPPPPPPKKKK............\n");
	assert_contains(rig->text, "Memory is not short.");
}

static void test_cgroups_form_a_tree_that_folds(void **state)
{
	struct rig *rig = *state;

	start(rig, true, (struct query){ 0 });
	assert_before(press(rig, ""), "├─db (db.service)", "├─container 0123456789ab");
	assert_contains(rig->text, "└─db (removed)");
	assert_lacks(press(rig, "jhh"), "db.service");
	assert_contains(rig->selected, "+ /");
	assert_contains(press(rig, "/a-b\r"), "└─container 0123456789ab");
	assert_lacks(rig->text, "db.service");
	assert_contains(press(rig, ESCAPE "l"), "db.service");
}

static void test_the_cursor_stays_on_its_row(void **state)
{
	struct rig *rig = *state;

	start(rig, true, (struct query){ 0 });
	press(rig, "2j");
	assert_contains(rig->selected, " 813 ");
	snapshot_process(rig->census, 812)->usage.weighted += 8 * GIB;
	show_census(rig);
	assert_before(press(rig, ""), "+8.0G", "java");
	assert_contains(rig->text, "▁█");
	assert_contains(rig->selected, " 813 ");
	assert_before(press(rig, "r"), "systemd", "java");
	assert_contains(rig->selected, " 813 ");
}

static void test_sorting(void **state)
{
	struct rig *rig = *state;

	start(rig, true, (struct query){ .sort = "page_tables" });
	assert_contains(press(rig, ""), "by usage");
	assert_contains(press(rig, "2"), "PAGE_TABLES");
	assert_before(press(rig, ">>"), "systemd", "java");
	assert_contains(rig->text, "by pid");
}

static void test_why_a_process(void **state)
{
	struct rig *rig = *state;

	start(rig, true, (struct query){ .filter.pid = 812 });
	assert_contains(press(rig, "\r"), "fd 5 → /dev/shm/x (deleted), its share of 2.0G");
	assert_lacks(rig->text, "java");
	snapshot_process(rig->census, 812)->start_time++;
	show_census(rig);
	assert_contains(press(rig, ""), "found nothing of it");
	assert_contains(press(rig, ESCAPE), "WEIGHTED");
}

static void test_why_a_holding_and_a_cache(void **state)
{
	struct rig *rig = *state;

	assert_int_equal(allocators_add(&rig->census->allocators, ALLOCATOR_SLAB, "dentry",
					fill_opaque(200 * MIB), 192),
			 0);
	start(rig, true, (struct query){ 0 });
	assert_contains(press(rig, "3"), "8 pipes, by java (900)");
	assert_before(press(rig, "\r"), "postgres (812)", "postgres (813)");
	assert_contains(rig->selected, " 2.0G ");
	assert_lacks(rig->text, "heap");
	press(rig, "3/pipes\r\r");
	assert_contains(rig->selected, " 260M ");
	assert_contains(press(rig, "4\r"), "└─slab cache dentry");
	assert_contains(rig->selected, " 200M ");
}

static void test_names_stay_text_and_columns_stay_straight(void **state)
{
	struct rig *rig = *state;
	const char *line;

	snapshot_process(rig->census, 900)->comm = "日本語";
	start(rig, true, (struct query){ 0 });
	assert_contains(press(rig, "2"), "=a\",<)\\x0a\\x1b[2J\\xff");
	line = strstr(rig->text, "\npostgres");
	assert_non_null(line);
	/* Three characters of three bytes take six cells. */
	assert_int_equal(strstr(rig->selected, " 900 ") - rig->selected - 3,
			 strstr(line, " 813 ") - (line + 1));
}

static void test_a_tick_brings_oom_kills_and_ages_the_census(void **state)
{
	struct rig *rig = *state;
	const struct frame frame = { .census = rig->census, .tick = &rig->tick };
	struct memory_event *event;

	start(rig, true, (struct query){ 0 });
	tick_begin(&rig->tick, rig->census->time_ns + 42 * NS_PER_S);
	event = events_add(&rig->tick.events.any, &rig->tick.names, EVENT_OOM_KILL,
			   rig->tick.time_ns);
	assert_non_null(event);
	event->comm = "hog";
	event->pid = 7;
	event->cgroup = "/db";
	for (int i = 0; i < 2; i++)
		assert_int_equal(browser_show(rig->browser, &frame), 0);
	assert_before(press(rig, ""), "OOM kill at ", "hog (7) in cgroup /db");
	assert_contains(rig->text, "census 42 s old");
	assert_before(press(rig, "n"), "OOM kill: ", "hog (7)");
}

static void test_a_recording_steps(void **state)
{
	struct rig *rig = *state;

	start(rig, false, (struct query){ 0 });
	assert_int_equal(browser_show(rig->browser, &(struct frame){ rig->census, NULL, 2, 9 }), 0);
	assert_contains(press(rig, "p"), "2 of 9");
	assert_lacks(rig->text, "PAUSED");
	assert_int_equal(keys_press(rig->browser, '['), REQUEST_EARLIER);
}

static void test_growth_is_unknown_across_a_reboot(void **state)
{
	struct rig *rig = *state;

	start(rig, false, (struct query){ 0 });
	rig->census->cgroups.items[0].usage += 100 * MIB;
	show_census(rig);
	assert_contains(press(rig, ""), "+100M");
	rig->census->cgroups.items[0].usage += 100 * MIB;
	rig->census->boot_id = "another";
	show_census(rig);
	assert_lacks(press(rig, ""), "+100M");
}

/* The sanitizers judge the drawing; whatever happened, a row must be under the cursor. */
static void test_any_keys_at_any_size(void **state)
{
	static const char keys[] = "1234\t\r\r" ESCAPE "jjkgGhl-+<>r/?np\xe6\x7f";
	struct rig *rig = *state;
	unsigned int seed = 1;

	sample_add_trouble(rig->sample);
	start(rig, true, (struct query){ 0 });
	for (int i = 0; i < 2000; i++) {
		resizeterm(1 + rand_r(&seed) % 30, 1 + rand_r(&seed) % 130);
		if (rand_r(&seed) % 8 == 0)
			show_census(rig);
		press(rig, (char[]){ keys[rand_r(&seed) % strlen(keys)], 0 });
		if (!rig->browser->overlay &&
		    pane_entry(&rig->browser->panes[rig->browser->current]))
			assert_true(*rig->selected);
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_the_bar_is_proportional),
		TEST(test_cgroups_form_a_tree_that_folds),
		TEST(test_the_cursor_stays_on_its_row),
		TEST(test_sorting),
		TEST(test_why_a_process),
		TEST(test_why_a_holding_and_a_cache),
		TEST(test_names_stay_text_and_columns_stay_straight),
		TEST(test_a_tick_brings_oom_kills_and_ages_the_census),
		TEST(test_a_recording_steps),
		TEST(test_growth_is_unknown_across_a_reboot),
		TEST(test_any_keys_at_any_size),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
