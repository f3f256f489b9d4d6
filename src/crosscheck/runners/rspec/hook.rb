# A formatter of its own would take the place of the project's default one, so this follows RSpec's reporter.
module Tgp
  module RSpecRunner
    def run(*)
      return super if Tgp.started?
      Tgp.start("rspec")
      RSpec::Core::Reporter.prepend(RSpecReporter)
      RSpec::Core::Configuration.prepend(RSpecFiles)
      super
    end
  end

  module RSpecFiles
    def files_to_run
      super.reject { |file| Tgp.leaves_out?(file) }
    end
  end

  module RSpecReporter
    def fail_fast_limit_met?
      Tgp.plan["bails"] && !failed_examples.empty?
    end

    def example_started(example)
      Tgp.record("began", Tgp.rspec_name(example))
      super
    end

    def example_finished(example)
      result = example.execution_result
      outcome = result.status == :pending ? "skipped" : result.status
      error = result.exception if outcome == :failed
      how = error.class.name.to_s.match?(/\ARSpec::(Expectations|Mocks)::/) ? "assertion" : "error"
      Tgp.record("result", Tgp.rspec_name(example).merge(outcome: outcome, how: how, message: error && Tgp.describe(error)))
      super
    end

    def notify_non_example_exception(error, context)
      file = context[/(?:while|While) loading (.+_spec\.rb)/, 1]
      message = Tgp.describe(error)
      file ? Tgp.record("unloaded", files: [File.expand_path(file)], message: message) : Tgp.record("fault", message: message)
      super
    end

    def report(*)
      super.tap { Tgp.record("finished") unless RSpec.world.wants_to_quit }
    end
  end

  # RSpec names an example that has no description after its outcome, so its place in its group stands in.
  def self.rspec_name(example)
    group = example.example_group
    title = example.metadata[:description_args].empty? ? "example #{group.examples.index(example) + 1}" : example.description
    { file: File.expand_path(example.metadata[:rerun_file_path]), titles: [*group.parent_groups.reverse.map(&:description), title] }
  end

  after_defining("RSpec::Core::Runner") { |runner| runner.prepend(RSpecRunner) }
end
