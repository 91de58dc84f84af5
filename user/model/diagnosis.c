// SPDX-License-Identifier: MIT
/* The columns of a diagnosis. The names are public: never rename or remove one. */
#include "model/diagnosis.h"

const char *const presence_names[PRESENCE_COUNT] = {
	[PRESENCE_UNTESTED] = "untested",
	[PRESENCE_OK] = "ok",
	[PRESENCE_MISSING] = "missing",
};

static const struct column columns[] = {
	COLUMN(struct feature, name, "name", TEXT, "what was probed"),
	COLUMN(struct feature, status, "status", TEXT, "ok, missing or untested"),
	COLUMN(struct feature, required, "required", FLAG, "its users cannot work without it"),
	COLUMN(struct feature, hides, "hides", TEXT, "what is lost without it"),
	COLUMN(struct feature, remedy, "remedy", TEXT, "how to get it"),
};

const struct row_type feature_rows = { .name = "features", ROW_LAYOUT(struct feature, columns) };

const struct row_type tracepoint_rows = {
	.name = "tracepoints",
	ROW_LAYOUT(struct feature, columns),
};

void diagnosis_free(struct diagnosis *diagnosis)
{
	ARRAY_FREE(&diagnosis->features);
	ARRAY_FREE(&diagnosis->tracepoints);
}
