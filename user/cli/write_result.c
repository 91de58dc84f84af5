// SPDX-License-Identifier: MIT
/* Opens the destination, has the result written, and commits it. */
#include "cli/write_result.h"

#include "base/cleanup.h"
#include "sinks/output_file.h"

int deliver(const struct options *options, result_writer write, const void *result)
{
	AUTO(destination_close) struct destination *destination = NULL;
	int err = destination_open(options->output, &destination);
	struct style style;

	if (err)
		return err;
	style = style_detect(destination_fd(destination));
	style.exact_bytes = options->given & OPTION(BYTES);
	err = write(destination_stream(destination), &style, result, options);
	return err ? log_errno(err, "cannot format the output") : destination_commit(destination);
}
