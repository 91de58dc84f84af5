// SPDX-License-Identifier: MIT
/* Reads the firmware's RAM from /proc/iomem, and the memory blocks from sysfs. */
#include "kernel/proc/ram.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "kernel/proc/textfile.h"
#include "survey/ram_survey.h"

#define BLOCKS "/sys/devices/system/memory"

/* All RAM has a block, but for one that is being unplugged. */
#define ABSENT_BLOCKS_MAX 4096

struct block_files {
	const char *root;
	size_t absent;
};

static int parse_resource(char *line, void *survey)
{
	const char *name = strstr(line, " : ");
	char *dash;
	const uint64_t start = strtoull(line, &dash, 16);

	if (!name || *dash != '-')
		return 0;
	return ram_survey_add(survey, name + strlen(" : "), line[0] == ' ', start,
			      strtoull(dash + 1, NULL, 16) + 1);
}

static bool block_is_on_node(void *context, uint64_t block, uint32_t node)
{
	const struct block_files *files = context;
	char link[PATH_MAX];

	(void)snprintf(link, sizeof(link), "%s" BLOCKS "/memory%" PRIu64 "/node%u", files->root,
		       block, node);
	return !access(link, F_OK);
}

/* Reading `online` instead would wait for a block that is going offline, which may never end. */
static int block_is_online(void *context, uint64_t block)
{
	struct block_files *files = context;
	char path[PATH_MAX], state[32];

	(void)snprintf(path, sizeof(path), "%s" BLOCKS "/memory%" PRIu64 "/state", files->root,
		       block);
	if (!textfile_first_line(path, state, sizeof(state)))
		return strcmp(state, "offline") != 0;
	return ++files->absent > ABSENT_BLOCKS_MAX ? -ERANGE : 0;
}

int ram_read(const char *root, const struct counters *counters, struct geometry *geometry)
{
	struct block_files files = { .root = root };
	AUTO(ram_survey_free)
	struct ram_survey survey = {
		.counters = counters,
		.blocks = { &files, 0, block_is_online, block_is_on_node },
	};
	char path[PATH_MAX], block_bytes[32];
	int err;

	(void)snprintf(path, sizeof(path), "%s/proc/iomem", root);
	err = textfile_each_line(path, parse_resource, &survey) ?: ram_survey_intersect(&survey);

	/* Blocks cost a file each, so ask them only if some are offline or the nodes interleave. */
	(void)snprintf(path, sizeof(path), "%s" BLOCKS "/block_size_bytes", root);
	if (!err && !ram_survey_matches_zones(&survey) &&
	    !textfile_first_line(path, block_bytes, sizeof(block_bytes))) {
		survey.blocks.pages = strtoull(block_bytes, NULL, 16) >> PAGE_SHIFT;
		err = ram_survey_intersect(&survey);
	}
	if (err == -ERANGE)
		return log_error(err, BLOCKS " lacks much of the RAM that /proc/iomem lists");
	if (err)
		return log_errno(err, "cannot read /proc/iomem");
	if (!survey.found.ram.count)
		return log_error(
			ERR_UNSUPPORTED,
			"/proc/iomem shows no RAM; run it with CAP_SYS_ADMIN and the host's /proc");
	ram_survey_hand_over(&survey, geometry);
	return 0;
}

int64_t ram_image_bytes(const char *root)
{
	AUTO(ram_survey_free) struct ram_survey survey = { 0 };
	const struct pfn_range *image = &survey.found.image;
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s/proc/iomem", root);
	if (textfile_each_line(path, parse_resource, &survey) || !image->start)
		return UNKNOWN;
	return value_product((int64_t)(image->end - image->start), PAGE_BYTES);
}
