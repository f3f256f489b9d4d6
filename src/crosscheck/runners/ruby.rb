# Every Ruby process of a test command loads this first. runner.ts describes the plan and the events.
# It requires no library: that would hide a `require` that the project lacks, and could clash with Bundler's version.
module Tgp
  HOOKS = File.dirname(__FILE__)
  FOLDER = ENV["TGP_TESTS"].to_s
  ESCAPES = { "n" => "\n", "r" => "\r", "t" => "\t", "b" => "\b", "f" => "\f" }.freeze

  class << self
    def plan
      @plan ||= from_json(File.read(File.join(FOLDER, "plan.json"), encoding: "UTF-8").scan(/"(?:[^"\\]|\\.)*"|[\[\]{}]|[\w.-]+/))
    end

    def leaves_out?(file)
      plan["others"].include?(File.expand_path(file))
    end

    def started?
      !@output.nil?
    end

    # Records that this process is a runner. Rake and Bundler prepare it in ways that cannot be repeated, so it has no argv.
    def start(runner)
      @output = File.open(File.join(FOLDER, "#{runner}-#{Process.pid}.#{Process.pid}.jsonl"), "ab")
      @output.sync = true
      key = as_json([Dir.pwd.sub(plan["root"], ""), runner])
      record("start", runner: runner, key: key, cwd: Dir.pwd, argv: [], env: {}, at: (Time.now.to_f * 1000).to_i)
      leave
    end

    def record(type, fields = {})
      @output.write("#{as_json({ type: type }.merge(fields))}\n")
    end

    def describe(error)
      frames = (error.backtrace || []).select { |frame| frame.start_with?(plan["root"], "./") }
      ["#{error.class}: #{error.message}"[0, 1500], *frames.first(3).map { |frame| "    at #{frame}" }].join("\n")
    end

    # Calls the block once the class or module of this name has been defined.
    def after_defining(name)
      name_of = Module.instance_method(:name)
      trace = TracePoint.new(:end) { |point| trace.disable if name_of.bind(point.self).call == name && yield(point.self) }
      trace.enable
    end

    def finish
      code = $!.is_a?(SystemExit) ? $!.status : ($! ? 1 : 0)
      record("exit", code: code)
      exit(0) if plan["goesOn"]
    end

    private

    # Gives the tests the environment that the user gave. What they start in their turn is no part of the suite.
    def leave
      ours = /#{Regexp.escape(HOOKS)}[^"\s#{File::PATH_SEPARATOR}]*/
      ENV.to_h.select { |_, value| value.include?(HOOKS) }.each do |name, value|
        rest = value.gsub(/--require "#{ours}"|-r#{ours}|#{ours}#{File::PATH_SEPARATOR}|#{File::PATH_SEPARATOR}?#{ours}/, "").strip
        ENV[name] = rest.empty? ? nil : rest
      end
    end

    def as_json(value)
      case value
      when Hash then "{#{value.compact.map { |key, item| "#{as_json(key)}:#{as_json(item)}" }.join(",")}}"
      when Array then "[#{value.map { |item| as_json(item) }.join(",")}]"
      when Integer, true, false then value.to_s
      else %("#{value.to_s.dup.force_encoding("UTF-8").scrub.gsub(/["\\\x00-\x1f]/) { |one| format('\u%04x', one.ord) }}")
      end
    end

    def from_json(tokens)
      token = tokens.shift
      if token.start_with?('"')
        return token[1..-2].gsub(/\\(u\h{4}|.)/) { $1.size > 1 ? [$1[1..-1].hex].pack("U") : ESCAPES.fetch($1, $1) }
      end
      return token == "true" unless ["[", "{"].include?(token)
      items = []
      items << from_json(tokens) until ["]", "}"].include?(tokens.first)
      tokens.shift
      token == "[" ? items : items.each_slice(2).to_h
    end
  end

  # A tgp that runs inside the tests has hooks of its own.
  if File.dirname(FOLDER) == HOOKS
    pid = Process.pid
    # The first to be registered is the last to run.
    at_exit { finish if started? && Process.pid == pid }
    Dir.glob("*/hook.rb", base: HOOKS).each { |hook| load File.join(HOOKS, hook) }
  end
end
