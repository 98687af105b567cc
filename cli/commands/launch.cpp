// rankcast export and import: from a job to the flags or the file that launch it, and back.
#include "api/options/job.h"
#include "cli/context.h"
#include "launch/launchable.h"
#include "reports/job/import_report.h"

namespace rankcast::cli {
namespace {

std::vector<Option> export_options() {
  using enum Option::Kind;
  return std::vector<Option>{{"to", Value, target_choices(), "The framework that is to run the job"},
                             {"output", Value, "FILE", "Write to this file, not to standard output", {"o"}}} +
         api::job_options();
}

Status run_export(const Arguments& arguments) {
  if (!arguments.has("to")) fail({}, "--to is missing; write --to {}", target_choices());
  const Node* output = arguments.find("output");
  Target target = export_target(arguments, "to");
  // Only the earlier release reads a file of this kind.
  if (target == &launch::kTorchtitan && output != nullptr && output->scalar().ends_with(".toml"))
    target = &launch::kTorchtitanToml;
  const api::StatedJob stated = read_stated(job_request(arguments), context());
  const Job job = launchable_job(stated.job, target);
  context().warn_of(stated.warnings);
  context().warn_of(job.warnings);
  const std::string text = with_waived_noted(launch_text(job, target, context()), stated.waived);
  output != nullptr ? write_output(*output, text) : print(text);
  return Status::Done;
}

Status run_import(const Arguments& arguments) {
  const ImportedJob imported = import_files(job_request(arguments), context());
  context().warn_of(imported.warnings);
  print(render_import(imported, arguments.format));
  return Status::Done;
}

}  // namespace

Command export_command() {
  return {
      .name = "export",
      .summary = "Write the flags or the file that launch a job",
      .operands = "[JOB...]",
      .examples = {"rankcast export job.yaml --to megatron -o train.sh",
                   "rankcast export --model llama-3-8b --gpu h100 --gpus 32 --seq-len 4096 --to torchtitan",
                   "rankcast export finetune.sh --gpu h100 --zero 3 --to deepspeed -o zero3.json"},
      .options = export_options,
      .run = run_export};
}

Command import_command() {
  return {
      .name = "import",
      .summary =
          "Turn launch files into a job: Megatron, TRL, LLaMA-Factory, Axolotl, verl, DeepSpeed, torchtitan "
          "and more",
      .operands = "FILE...",
      .examples = {"rankcast import train.sbatch --gpu h100 > job.yaml",
                   "rankcast import finetune.sh ds_config.json config.json",
                   "rankcast import train.log topology.conf index.json --format json"},
      .options = api::job_options,
      .run = run_import};
}

}  // namespace rankcast::cli
