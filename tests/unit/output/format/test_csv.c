// SPDX-License-Identifier: MIT
/* CSV records and quoting. */
#include "output/format/csv.h"

#include "base/cleanup.h"
#include "sample.h"
#include "testing.h"

static void test_processes(void **state)
{
	AUTO(capture_close) struct capture out;

	sample_add_trace(*state);
	capture_open(&out);
	csv_write_rows(out.stream,
		       &sample_view(*state, (struct query){ 0 })->tables[TABLE_PROCESSES], true);
	assert_file_holds(FIXTURES "/report/processes.csv", capture_text(&out));
}

static void test_mappings_name_their_process(void **state)
{
	const struct view *view = sample_view(*state, (struct query){ 0 });
	AUTO(capture_close) struct capture out;

	capture_open(&out);
	csv_write_children(out.stream, &view->tables[TABLE_PROCESSES], false);
	assert_file_holds(FIXTURES "/report/mappings.csv", capture_text(&out));
}

static void test_no_text_starts_a_formula(void **state)
{
	static const char *const ids[] = {
		"=1", "+1", "-bash", "@a", " =1", "\t=1", "a;b", "", NULL
	};
	struct sample *sample = *state;
	AUTO(capture_close) struct capture out;

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		assert_int_equal(snapshot_add_finding(sample->snapshot, ids[i], "x"), 0);
	capture_open(&out);
	csv_write_rows(out.stream,
		       &sample_view(sample, (struct query){ 0 })->tables[TABLE_FINDINGS], false);
	assert_string_equal(capture_text(&out),
			    "id,text\r\n'=1,x\r\n'+1,x\r\n'-bash,x\r\n'@a,x\r\n"
			    "' =1,x\r\n\\x09=1,x\r\n\"a;b\",x\r\n\"\",x\r\n,x\r\n");
}

static void test_holders_share_one_field(void **state)
{
	AUTO(capture_close) struct capture out;

	sample_add_holdings(*state);
	capture_open(&out);
	csv_write_rows(out.stream,
		       &sample_view(*state, (struct query){ .top = 2 })->tables[TABLE_HOLDINGS],
		       false);
	assert_string_equal(
		capture_text(&out),
		"id,kind,line,bytes,name,pids,cgroup,cgroup_id,deleted,estimated,count,aliases,module,device,chain\r\n"
		"tmpfs:1,tmpfs,cache.shmem,2147483648,/dev/shm/x,812 813,/db,20,true,false,,,,,\r\n"
		"file:3,file,cache.file,314572800,/var/log/old,,/db,1152921504606846976,false,false,,,,,\r\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(test_processes, sample_setup, sample_teardown),
		cmocka_unit_test_setup_teardown(test_mappings_name_their_process, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_no_text_starts_a_formula, sample_setup,
						sample_teardown),
		cmocka_unit_test_setup_teardown(test_holders_share_one_field, sample_setup,
						sample_teardown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
