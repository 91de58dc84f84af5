// SPDX-License-Identifier: MIT
/* Queues of socket buffers that the kernel works on while they are read. */
#include "account/madeup.h"

#include "account/holders/network/skb.h"
#include "base/cleanup.h"

#define BUFFERS 40
#define OBJECT_BYTES 512 /* so that no two are read together */
#define EARLIER 0x1234	 /* what another queue has added to the list */

/* The buffers follow the head in memory, in the order of the queue, which is machine->victim. */
static uint64_t buffer(const struct madeup *machine, size_t index)
{
	return machine->victim + (index + 1) * OBJECT_BYTES;
}

static void make_list(struct madeup *machine)
{
	uint64_t previous = machine->victim = madeup_object(machine, (BUFFERS + 1) * OBJECT_BYTES);

	for (size_t i = 0; i < BUFFERS; previous = buffer(machine, i++)) {
		madeup_set(machine, previous, "sk_buff.next", buffer(machine, i));
		madeup_set(machine, buffer(machine, i), "sk_buff.prev", previous);
	}
	madeup_set(machine, previous, "sk_buff.next", machine->victim);
	madeup_set(machine, machine->victim, "sk_buff_head.qlen", BUFFERS);
}

/* As __skb_unlink() does. */
static void dequeue(struct madeup *machine, UNUSED const struct kmem_read *read)
{
	const uint64_t head = machine->victim, first = madeup_get(machine, head, "sk_buff.next");
	const uint64_t second = madeup_get(machine, first, "sk_buff.next");

	madeup_set(machine, head, "sk_buff_head.qlen",
		   madeup_get(machine, head, "sk_buff_head.qlen") - 1);
	madeup_set(machine, head, "sk_buff.next", second);
	madeup_set(machine, second, "sk_buff.prev", head);
	madeup_set(machine, first, "sk_buff.next", 0);
	madeup_set(machine, first, "sk_buff.prev", 0);
}

static void assert_holds_from(struct reader *reader, const struct madeup *machine,
			      enum queue_shape shape, size_t first, size_t end)
{
	AUTO(addresses_free) struct addresses found = { 0 };

	assert_int_equal(addresses_add(&found, EARLIER), 0);
	assert_int_equal(collect_skbs(reader, machine->victim, shape, &found), 0);
	assert_int_equal(found.list.count, 1 + end - first);
	assert_int_equal(found.list.items[0], EARLIER);
	for (size_t i = first; i < end; i++)
		assert_int_equal(found.list.items[1 + i - first], buffer(machine, i));
	assert_int_equal(reader->failures, 0);
}

static void test_a_list_whose_first_buffer_left_after_its_head_was_read(UNUSED void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(LINUX_6_12);
	AUTO(reader_destroy) struct reader reader = { 0 };

	assert_int_equal(reader_init(&reader, &machine->kmem, &machine->geometry), 0);
	make_list(machine);
	reader_prefetch(&reader, &machine->victim, 1, sizeof(uint64_t[3]));
	dequeue(machine, NULL);
	assert_holds_from(&reader, machine, QUEUE_LIST, 1, BUFFERS);
}

static void test_a_tree_that_was_rotated_after_its_root_was_read(UNUSED void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(LINUX_6_12);
	AUTO(reader_destroy) struct reader reader = { 0 };
	uint64_t *root;

	assert_int_equal(reader_init(&reader, &machine->kmem, &machine->geometry), 0);
	machine->victim = madeup_object(machine, 3 * OBJECT_BYTES);
	root = madeup_at(machine, machine->victim);
	*root = buffer(machine, 0);
	reader_prefetch(&reader, &machine->victim, 1, sizeof(*root));
	*root = buffer(machine, 1);
	madeup_set(machine, *root, "rb_node.rb_left", buffer(machine, 0));
	madeup_set(machine, buffer(machine, 0), "rb_node.__rb_parent_color", *root);
	assert_holds_from(&reader, machine, QUEUE_TREE, 0, 2);
}

static void test_a_list_that_never_holds_still_is_one_failure(UNUSED void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(LINUX_6_12);
	AUTO(addresses_free) struct addresses found = { 0 };
	AUTO(reader_destroy) struct reader reader = { 0 };

	assert_int_equal(reader_init(&reader, &machine->kmem, &machine->geometry), 0);
	make_list(machine);
	machine->meddle = dequeue;
	assert_int_equal(collect_skbs(&reader, machine->victim, QUEUE_LIST, &found), 0);
	assert_int_equal(found.list.count, 0);
	assert_int_equal(reader.failures, 1);
}

/* That count is all that stops the walks of a damaged dump's many broken lists. */
static void test_starting_again_keeps_the_count_of_wasted_steps(UNUSED void **state)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(LINUX_6_12);
	AUTO(reader_destroy) struct reader reader = { 0 };

	assert_int_equal(reader_init(&reader, &machine->kmem, &machine->geometry), 0);
	make_list(machine);
	reader_prefetch(&reader, &machine->victim, 1, sizeof(uint64_t[3]));
	dequeue(machine, NULL);
	reader.wasted_steps = 1000;
	assert_holds_from(&reader, machine, QUEUE_LIST, 1, BUFFERS);
	assert_int_equal(reader.wasted_steps, 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_list_whose_first_buffer_left_after_its_head_was_read),
		cmocka_unit_test(test_a_tree_that_was_rotated_after_its_root_was_read),
		cmocka_unit_test(test_a_list_that_never_holds_still_is_one_failure),
		cmocka_unit_test(test_starting_again_keeps_the_count_of_wasted_steps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
