// SPDX-License-Identifier: MIT
/* Reaches a folder link by link, claims it, and renames drafts into place. */
#include "sinks/folder.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/hash.h"
#include "base/log.h"
#include "sinks/output_file.h"

#define LINKS_MAX 40
/* No system call gives it. */
#define ERR_FOREIGN_LINK (-4097)

struct folder {
	const char *path;
	bool create;
	unsigned int claim; /* a hash: the byte that we lock, and a part of the draft's name */
	int fd;
	char draft_name[32];
	struct written_file draft;
	FILE *stream;
};

/* The link's target takes its place at the start of `rest`. */
static int expand_link(int fd, const struct stat *status, char rest[PATH_MAX])
{
	char target[PATH_MAX];
	const size_t rest_bytes = strlen(rest) + 1;
	ssize_t length;

	if (status->st_uid && status->st_uid != geteuid())
		return ERR_FOREIGN_LINK;
	length = readlinkat(fd, "", target, sizeof(target));
	if (length < 0)
		return -errno;
	if (length + rest_bytes > PATH_MAX)
		return -ENAMETOOLONG;
	memmove(rest + length, rest, rest_bytes);
	memcpy(rest, target, length);
	return 0;
}

/* Takes the first name off `rest`, and opens it without following it. */
static int open_next(int at, char *rest, bool create)
{
	const int flags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
	const size_t length = strcspn(rest, "/") ?: 1;
	char name[PATH_MAX];
	int fd;

	(void)snprintf(name, sizeof(name), "%.*s", (int)length, rest);
	memmove(rest, rest + length, strlen(rest + length) + 1);
	fd = openat(at, name, flags);
	if (fd < 0 && errno == ENOENT && create && (!mkdirat(at, name, S_IRWXU) || errno == EEXIST))
		fd = openat(at, name, flags);
	return fd < 0 ? -errno : fd;
}

/* Returns a file descriptor. Each link is judged and read through one open file, so none is
 * swapped. */
static int reach(const char *path, bool create)
{
	AUTO(fd_close) int at = -1;
	char rest[PATH_MAX];
	int links = 0, fd;

	if (snprintf(rest, sizeof(rest), "%s", path) >= (int)sizeof(rest))
		return -ENAMETOOLONG;
	while (*rest) {
		AUTO(fd_close) int next = open_next(at < 0 ? AT_FDCWD : at, rest, create);
		struct stat status;
		size_t slashes;

		if (next < 0 || fstat(next, &status))
			return next < 0 ? next : -errno;
		if (S_ISLNK(status.st_mode)) {
			int err = ++links > LINKS_MAX ? -ELOOP : expand_link(next, &status, rest);

			if (err)
				return err;
			continue;
		}
		fd_close(&at);
		at = next;
		next = -1;
		slashes = strspn(rest, "/");
		memmove(rest, rest + slashes, strlen(rest + slashes) + 1);
	}
	fd = openat(at, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

/*
 * A lock on one byte of the folder itself needs no disk space and leaves no file behind. A folder
 * takes only shared locks, so we take one and then look for another's.
 */
static int take_claim(int fd, unsigned int claim)
{
	struct flock lock = { .l_type = F_RDLCK, .l_start = claim, .l_len = 1 };

	if (fcntl(fd, F_OFD_SETLK, &lock))
		return -errno;
	lock.l_type = F_WRLCK;
	if (fcntl(fd, F_OFD_GETLK, &lock))
		return -errno;
	return lock.l_type == F_UNLCK ? 0 : -EBUSY;
}

static int enter(struct folder *folder)
{
	AUTO(fd_close) int fd = reach(folder->path, folder->create);
	int err = fd < 0 ? fd : take_claim(fd, folder->claim);

	if (err)
		return err;
	if (faccessat(fd, ".", W_OK | X_OK, AT_EACCESS))
		return -errno;
	fd_close(&folder->fd);
	folder->fd = fd;
	fd = -1;
	folder_end_draft(folder);
	return 0;
}

int folder_open(const char *path, const char *claim, bool create, struct folder **out)
{
	AUTO(folder_close) struct folder *folder = calloc(1, sizeof(*folder));
	int err;

	if (!folder)
		return log_errno(-ENOMEM, "cannot write to %s", path);
	*folder = (struct folder){
		.path = path,
		.create = create,
		.claim = hash_bytes(claim, strlen(claim)),
		.fd = -1,
		.draft.fd = -1,
	};
	(void)snprintf(folder->draft_name, sizeof(folder->draft_name), ".memacct-%08x.tmp",
		       folder->claim);
	err = enter(folder);
	if (err == -EBUSY)
		return log_error(err, "another recorder is writing %s in %s", claim, path);
	if (err == ERR_FOREIGN_LINK)
		return log_error(-EPERM, "%s leads through another user's symbolic link", path);
	if (err) {
		log_cause(err, "cannot write to %s", path);
		return -EIO;
	}
	*out = MOVE(folder);
	return 0;
}

void folder_close(struct folder **folder)
{
	if (*folder)
		fd_close(&(*folder)->fd);
	memory_free(folder);
}

int folder_fd(const struct folder *folder)
{
	return folder->fd;
}

int folder_begin_draft(struct folder *folder, mode_t mode, FILE **out)
{
	struct stat status;
	int err = !fstat(folder->fd, &status) && status.st_nlink ? 0 : enter(folder);

	if (err)
		return err == ERR_FOREIGN_LINK ? -EPERM : err;
	folder_end_draft(folder);
	folder->draft = (struct written_file){
		.fd = openat(folder->fd, folder->draft_name,
			     O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode),
	};
	if (folder->draft.fd < 0)
		return -errno;
	(void)fchmod(folder->draft.fd, mode); /* whatever the umask */
	folder->stream = written_file_stream(&folder->draft);
	if (!folder->stream)
		return -ENOMEM;
	*out = folder->stream;
	return 0;
}

int folder_publish_draft(struct folder *folder, const char *name, bool replace)
{
	const int fd = folder->fd;

	(void)fflush(folder->stream);
	if (folder->draft.err)
		return folder->draft.err;
	if (fsync(folder->draft.fd))
		return -errno;
	/* NFS cannot refuse to replace, but it can refuse a link. */
	if (renameat2(fd, folder->draft_name, fd, name, replace ? 0 : RENAME_NOREPLACE) &&
	    (replace || errno != EINVAL || linkat(fd, folder->draft_name, fd, name, 0)))
		return -errno;
	return fsync(fd) && errno != EINVAL ? -errno : 0;
}

void folder_end_draft(struct folder *folder)
{
	stream_close(&folder->stream);
	fd_close(&folder->draft.fd);
	(void)unlinkat(folder->fd, folder->draft_name, 0);
}

int folder_split(const char *path, char folder_path[PATH_MAX], const char **name)
{
	const char *slash = strrchr(path, '/');
	const int length = slash ? MAX((int)(slash - path), 1) : 1;

	if (snprintf(folder_path, PATH_MAX, "%.*s", length, slash ? path : ".") >= PATH_MAX)
		return log_errno(-ENAMETOOLONG, "cannot write %s", path);
	*name = slash ? slash + 1 : path;
	return 0;
}
