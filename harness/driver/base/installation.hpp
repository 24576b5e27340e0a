#pragma once

#include <string>
#include <string_view>

#include "harness/driver/base/files.hpp"

namespace alloclab {

// A build folder or an install prefix; both have the same layout.
class Installation {
 public:
  explicit Installation(const fs::path& root) : root_(fs::canonical(root)) {}
  static Installation own() {
    static const Installation found(fs::read_symlink("/proc/self/exe").parent_path() / "..");
    return found;
  }

  const fs::path& root() const { return root_; }
  fs::path helper(std::string_view name) const { return root_ / "libexec/alloclab" / name; }
  fs::path data(std::string_view name) const { return root_ / "share/alloclab" / name; }

  // Result and experiment files write the root as {prefix}, so that they work wherever it is.
  std::string abbreviate(const std::string& path) const {
    const std::string root = root_.string();
    // These roots also hold the system's libraries, which stay put when alloclab is elsewhere.
    const bool is_foreign = (root == "/usr" || root == "/usr/local") &&
                            !path.starts_with(data("").string()) &&
                            !path.starts_with(root + "/lib/libquarry");
    if (is_foreign || !path.starts_with(root + "/")) return path;
    return std::string(kPrefix) + path.substr(root.size());
  }
  std::string expand(const std::string& path) const {
    return path.starts_with(kPrefix) ? root_.string() + path.substr(kPrefix.size()) : path;
  }

 private:
  static constexpr std::string_view kPrefix = "{prefix}";

  fs::path root_;
};

}  // namespace alloclab
