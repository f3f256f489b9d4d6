# Plugins replace minitest's reporters, but all results pass through the one that holds them.
module Tgp
  module MinitestRun
    def autorun
      Tgp.start("minitest") unless Tgp.started?
      super
    end

    def run(*)
      return super unless Tgp.started?
      Minitest::CompositeReporter.prepend(MinitestReporter)
      passed = super
      Tgp.record("finished") if Tgp.minitest_running.empty?
      passed && !Tgp.has_unloaded
    end
  end

  module MinitestReporter
    def prerecord(klass, name)
      named = Tgp.minitest_running[[klass.name, name]] = Tgp.minitest_name(klass, name)
      Tgp.record("began", named)
      super
    end

    def record(result)
      named = Tgp.minitest_running.delete([result.klass, result.name])
      outcome = result.skipped? ? "skipped" : result.passed? ? "passed" : "failed"
      error = result.failure if outcome == "failed"
      how = result.error? ? "error" : "assertion"
      message = error && Tgp.describe(result.error? ? error.error : error)
      Tgp.record("result", named.merge(outcome: outcome, how: how, message: message)) if named
      super
    end
  end

  class << self
    attr_accessor :has_unloaded

    def minitest_running
      @minitest_running ||= {}
    end

    # A test that a module gives to several classes belongs to the file of each class. A spec's tests are numbered.
    def minitest_name(klass, name)
      method = klass.instance_method(name)
      place = Object.const_source_location(klass.name) if method.owner != klass && klass.name.to_s.match?(/\A[A-Z][\w:]*\z/)
      { file: File.expand_path((place || method.source_location).first), titles: [klass.name, name.sub(/\Atest_\d{4}_/, "")] }
    end
  end

  after_defining("Minitest") { |minitest| minitest.respond_to?(:autorun) && minitest.singleton_class.prepend(MinitestRun) }

  # Rake's loader, or a script given with -e, requires each test file, and would end at the first that does not load.
  if $PROGRAM_NAME == "-e" || $PROGRAM_NAME.end_with?("rake_test_loader.rb")
    TOPLEVEL_BINDING.receiver.define_singleton_method(:require) do |file|
      next super(file) unless caller_locations(1, 1).first.path == $PROGRAM_NAME && File.file?(file)
      next false if Tgp.leaves_out?(file)
      begin
        super(file)
      rescue ScriptError, StandardError => error
        raise unless Tgp.started?
        warn error.full_message
        Tgp.record("unloaded", files: [File.expand_path(file)], message: Tgp.describe(error))
        Tgp.has_unloaded = true
      end
    end
  end
end
