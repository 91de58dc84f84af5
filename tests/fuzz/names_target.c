// SPDX-License-Identifier: MIT
/* Names that users choose: as text, as the path of a cgroup, and as a file in `record --dir`. */
#include <regex.h>
#include <string.h>

#include "base/cleanup.h"
#include "sinks/sink.h"
#include "model/cgroup_identity.h"
#include "offline.h"
#include "output/format/style.h"
#include "scratch.h"
#include "store/store.h"
#include "target.h"

#define OUR_REPORT "^memacct-[0-9]{5,8}T[0-9]{6}\\.[0-9]{3}Z\\.(txt|json|csv|prom|html)$"

static void escape(const char *name)
{
	char once[STYLE_NAME_BYTES], twice[STYLE_NAME_BYTES];

	require_harmless(text_printable(name, once, sizeof(once)));
	REQUIRE(!strchr(once, '\n'));
	REQUIRE(strcmp(text_printable(once, twice, sizeof(twice)), once) == 0);
	REQUIRE(mbstowcs(NULL, text_valid(name, once, sizeof(once)), 0) != (size_t)-1);
	for (const char *at = style_name(&(struct style){ 0 }, name, once); *at; at++)
		REQUIRE(*at >= ' ' && *at <= '~');
}

static void identify(const char *path)
{
	AUTO(names_free) struct names names = { 0 };
	struct cgroup cgroup;

	cgroup_identify(&cgroup, path, &names);
	REQUIRE(!cgroup.container ||
		(strlen(cgroup.container) == 64 && strstr(path, cgroup.container)));
	REQUIRE(!cgroup.pod || strlen(cgroup.pod) == 32 || strlen(cgroup.pod) == 36);
	REQUIRE(!cgroup.unit || !strchr(cgroup.unit, '/'));
}

static bool is_named_like_a_report(const char *name)
{
	AUTO(regfree) regex_t pattern;

	REQUIRE(!regcomp(&pattern, OUR_REPORT, REG_EXTENDED | REG_NOSUB));
	return !regexec(&pattern, name, 0, NULL, 0);
}

/* Pruning must spare a file that the recorder cannot have made. */
static void prune_beside(const char *name)
{
	const struct scratch_path folder = scratch_path("reports");
	const struct sinks_config config = { .dir = folder.text,
					     .dir_format = FORMAT_JSON,
					     .max_size_bytes = 1 };
	char file[NAME_MAX + sizeof("reports/")];
	static struct snapshot *sound;
	void *sink;

	if (strchr(name, '/') ||
	    snprintf(file, sizeof(file), "reports/%s", name) >= (int)sizeof(file) ||
	    name[0] == '.' || !scratch_try_write(file, "x", 1))
		return;
	REQUIRE(sound || !store_read(SOUND_RECORDING, NULL, STORE_REPORT, &sound));
	REQUIRE(!dir_sink.open(&config, &sink) && !dir_sink.deliver(sink, sound));
	dir_sink.close(sink);
	REQUIRE(!access(scratch_path(file).text, F_OK) || is_named_like_a_report(name));
	scratch_remove("reports");
}

static bool run(const struct input *input)
{
	escape(input->text);
	identify(input->text);
	prune_beside(input->text);
	return true;
}

const struct target names_target = { "names", run, 1000 };
