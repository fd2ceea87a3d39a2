#include "engine/job/generate.hpp"

#include "base/sys/parse.hpp"
#include "job_options.hpp"
#include "report.hpp"

namespace crunch::app {
namespace {

Type parse_type(std::string_view text) {
  for (const Type type : all_types) {
    if (type.name() == text) return type;
  }
  throw InputError("'" + std::string(text) + "' is not one of f32, f64, c64, c128");
}

sys::ExitCode run_generate(const Arguments& arguments, const ranks::World& /*world*/) {
  using enum job::GenerateRequest::Kind;
  const job::GenerateRequest request{
      .shape = arguments.parsed("--shape", parse_integers).value_or(Shape{}),
      .type = arguments.parsed("--type", parse_type).value_or(Type{.is_complex = true}),
      .kind = arguments.choice<job::GenerateRequest::Kind>("--kind", {{"normal", normal}, {"tones", tones}}),
      .seed = arguments.parsed("--seed", parse_integer).value_or(0)};
  return show_report(job::generate(request, output_of(arguments), threads_of(arguments)), arguments);
}

}  // namespace

Command generate_command() {
  const Options options{
      {"--shape", "N,M,...", "The shape of the data", true},
      {"--type", "f32|f64|c64|c128", "Its type (default: c64)"},
      {"--kind", "normal|tones", "Gaussian noise, or sines in noise along the last axis (default: normal)"},
      {"--seed", "N", "The same seed gives the same values (default: 0)"}};
  return {"generate", "Write test data", "h5crunch generate --shape 64,4096 --kind tones -o tones.h5",
          options + output_options(), run_generate};
}

}  // namespace crunch::app
