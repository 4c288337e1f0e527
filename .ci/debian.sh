# Fetches Debian's packages without installing them. The other scripts here source this file.

# debian_apt STATE SUITE ARCHITECTURE ARGUMENT...
# Runs apt-get on one suite, with its lists and downloads in the folder STATE.
debian_apt() {
    local state=$1 suite=$2 architecture=$3
    local mirror
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' | head -n 1)
    mkdir -p "$state"/{lists,archives}/partial
    touch "$state/status"
    printf '%s [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] %s %s main\n' \
        deb "$mirror" "$suite" deb-src "$mirror" "$suite" >"$state/sources.list"
    apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" \
        -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" \
        -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o "APT::Sandbox::User=$(id -un)" "${@:4}"
}

# unpack_debs SUITE ARCHITECTURE FOLDER PACKAGE...
unpack_debs() {
    local folder=$3 state=$3.apt
    mkdir -p "$folder" "$state"
    if [ "$2" = amd64 ]; then cp /var/lib/dpkg/status "$state"; fi  # Skip the host's libraries.
    debian_apt "$state" "$1" "$2" update
    debian_apt "$state" "$1" "$2" install -y --reinstall --download-only --no-install-recommends \
        "${@:4}"
    for archive in "$state"/archives/*.deb; do dpkg -x "$archive" "$folder"; done
}
