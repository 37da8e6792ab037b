#pragma once

#include <filesystem>
#include <optional>

namespace goldvec {

/// What an output that the user names may hold.
enum class FileKind { hdf5, picture, onnx, detections, junit, html, svg, waveform };

/// By the first bytes. Absent if it is none of those, or no regular file.
std::optional<FileKind> kind_of_file(const std::filesystem::path& path);

/// Rejects an output that would replace a file which the current command has read, or a file of another kind.
void require_replaceable(const std::filesystem::path& output, FileKind kind);

}  // namespace goldvec
