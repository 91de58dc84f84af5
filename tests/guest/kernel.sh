# Fetches a packaged kernel into the cache, without installing it. Part of ./boot.
# shellcheck shell=bash disable=SC2154

# Prints the image package of kernel $1, in its latest revision, or nothing if apt has none.
kernel_image() {
	local version=${1%-*} flavour=$debian_arch
	if [ "$1" = distribution ]; then
		kernel_dependencies "linux-image-$debian_arch" linux-image-generic | grep -m1 '^linux-image-[0-9]'
		return
	fi
	case $1 in
	*-rt) flavour=rt-$flavour ;;
	*-16k) flavour+=-16k ;;
	esac
	version=${version/./[.]}
	apt-cache "${apt_options[@]}" pkgnames linux-image- |
		grep -E "^linux-image-${version/newest/[0-9]+[.][0-9]+}[.][0-9]+(-[0-9]+|[+]deb[0-9+]+)-$flavour$" |
		sort -V | tail -n1
}

# The Debian suite that has kernel $1.
kernel_suite() {
	case ${1%-*} in
	5.10) echo bullseye ;;
	6.1) echo bookworm ;;
	6.12) echo trixie ;;
	*) echo trixie-backports ;;
	esac
}

kernel_dependencies() {
	LC_ALL=C apt-cache "${apt_options[@]}" depends "$@" 2>/dev/null | awk '$1 == "Depends:" { print $2 }' | sort -u
}

# Downloads into the working directory. Status 77: there is no such kernel.
kernel_download() {
	local packages
	mapfile -t packages < <(kernel_image "$1")
	((${#packages[@]})) || return 77
	mapfile -tO1 packages < <(kernel_dependencies "${packages[0]}" | grep -E '^linux-(modules|binary|base)-.*[0-9]')
	echo "guest: fetching ${packages[*]}" >&2
	apt-get "${apt_options[@]}" -qq -o APT::Sandbox::User=root download "${packages[@]}" >&2
}

# QEMU boots the bare ELF (PVH), which saves decompressing under emulation. The boot header gives
# the payload's place; its last four bytes are a size.
kernel_extract_elf() {
	local unpack=xz setup_sectors offset length
	! grep -q '^CONFIG_KERNEL_ZSTD=y' "$1/config" || unpack=zstd
	setup_sectors=$(od -An -tu1 -j$((0x1f1)) -N1 "$1/vmlinuz")
	read -r offset length < <(od -An -tu4 -j$((0x248)) -N8 "$1/vmlinuz")
	dd if="$1/vmlinuz" iflag=skip_bytes,count_bytes bs=1M status=none \
		skip=$(((setup_sectors + 1) * 512 + offset)) count=$((length - 4)) |
		$unpack -dc >"$1/vmlinux"
}

# Unpacks the packages in the working directory into ./out.
kernel_unpack() {
	local package from release file to

	for package in ./*.deb; do dpkg -x "$package" .; done
	from=$(echo lib/modules/*)
	[ -d "$from" ] || from=$(echo usr/lib/modules/*)
	release=${from##*/} to=$PWD/out/lib/modules/${from##*/}
	mkdir -p "$to" out/proc
	for file in vmlinuz config; do # newer packages keep both beside the modules
		mv "boot/$file-$release" "out/$file" 2>/dev/null || mv "$from/$file" out/
	done
	[ "$arch" != x86_64 ] || kernel_extract_elf out

	# Busybox reads xz, so those modules stay compressed until a guest loads one.
	mv "$from/kernel" "$to/"
	find "$to" -name '*.zst' -exec zstd -qd --rm {} +
	"$busybox" depmod -b out "$release"
	cp "$sysroot$busybox" out/
}

# Downloads kernel $1 from this machine's own sources, or else from the suite that has it.
kernel_download_from_any_suite() {
	apt_options=()
	if [[ $1 != newest* ]]; then
		[ "$arch" = x86_64 ] || apt_use_architecture "$debian_arch" "$tmp/apt"
		kernel_download "$1" && return
	fi
	((EUID != 0)) || apt-get -qq update >&2 || true # the lists may be stale or absent
	if [[ $1 != distribution ]]; then
		apt_use_suite "$debian_arch" "$tmp/suite" "$(kernel_suite "$1")" || return 77
	fi
	kernel_download "$1"
}

# $1 is a kernel's name, or the absolute path of a directory of packages; $2 is where it goes.
kernel_fetch() (
	exec 6>"$2.lock"
	flock 6
	[ ! -d "$2" ] || exit 0 # another run got there first
	mkdir "$tmp/fetch" && cd "$tmp/fetch" || exit
	if [[ $1 == /* ]]; then
		cp "$1"/*.deb . || die "no packages in $1"
	else
		kernel_download_from_any_suite "$1" || case $? in
		77) die "apt offers no $1 kernel" 77 ;;
		*) die "cannot download the $1 kernel" ;;
		esac
	fi
	kernel_unpack
	mv -T out "$2"
	rm -rf "$tmp"/{fetch,apt,suite}
)

# Turns $image into a path, and sets $kernel_dir, which is empty for a bare image.
kernel_prepare() {
	local source=$kernel name=$kernel
	if [[ $kernel =~ ^(([0-9]+\.[0-9]+|newest)(-rt|-16k)?|distribution)$ ]]; then
		[ "$arch" = x86_64 ] || name+=-$arch
	elif [ -d "$kernel" ]; then
		source=$(realpath -- "$kernel")
		name=debs-$(cd "$source" && echo ./*.deb | cksum | cut -d' ' -f1)
	elif [ -f "$kernel" ]; then
		image=$kernel kernel_dir=''
		return
	else
		die "unknown kernel: $kernel"
	fi
	kernel_dir=$cache/linux-$name image=$cache/linux-$name/$image
	[ -d "$kernel_dir" ] || kernel_fetch "$source" "$kernel_dir"
}
