# Lets apt see another architecture or Debian suite, while this machine's own state stays as it is.
# shellcheck shell=bash

# Sets $apt_options, with which apt knows only architecture $1 and has nothing installed.
# $2 holds its state. $3, if given, is more configuration.
apt_use_architecture() {
	mkdir -p "$2"/{archives,lists}/partial
	: >"$2/status"
	cat >"$2/apt.conf" <<-END
		APT::Architecture "$1";
		APT::Architectures { "$1"; };
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Dir::Cache "$2";
		Dir::State "$2";
		Dir::State::status "$2/status";
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
		${3-}
	END
	apt_options=(-c "$2/apt.conf")
	apt-get "${apt_options[@]}" -qq update >&2 || true # one unreachable repository fails it
}

# The same, with Debian's suite $3 as the only source. It comes from the mirror that this machine
# uses, and Debian's keys must have signed it. Fails where apt uses no mirror of Debian.
apt_use_suite() {
	local mirror
	# shellcheck disable=SC2016
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Created-By: Packages' | sed -n 1p)
	[[ $mirror ]] || return
	mkdir -p "$2/sources.list.d"
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $3 main" >"$2/sources.list"
	apt_use_architecture "$1" "$2" \
		"Dir::Etc { SourceList \"$2/sources.list\"; SourceParts \"$2/sources.list.d\"; };"
}
