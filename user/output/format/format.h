/* SPDX-License-Identifier: MIT */
/* The values of --format. */
#pragma once

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_PROMETHEUS,
	FORMAT_HTML,
	FORMAT_FOLDED,
	FORMAT_PPROF,
	FORMAT_SVG,
	FORMAT_COUNT,
};
