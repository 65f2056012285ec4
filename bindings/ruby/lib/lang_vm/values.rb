# frozen_string_literal: true

require 'json'
require 'set'

module LangVm
  # The outer level of a nested option: Some.new(nil) differs from nil.
  Some = Struct.new(:value)

  # Makes a value cross as a host.Object, where it would otherwise be copied.
  HostObject = Struct.new(:value)

  # Ruby values to and from the JSON that crosses the boundary.
  module Values
    # Deeper than the guest accepts, and shallow enough for a fiber's stack.
    MAX_DEPTH = 320
    FLOATS = { 'nan' => Float::NAN, 'inf' => Float::INFINITY, '-inf' => -Float::INFINITY }.freeze
    UNCONVERTED = [Encoding::UTF_8, Encoding::US_ASCII, Encoding::BINARY].freeze

    class << self
      # The block gives an object's handle.
      def encode(value, &) = JSON.generate(lower(value, 0, &), max_nesting: false)

      # The block gives a handle's object.
      def decode(text, &) = revive(JSON.parse(text.dup.force_encoding(Encoding::UTF_8), max_nesting: false), &)

      def utf8(text)
        UNCONVERTED.include?(text.encoding) ? text.dup.force_encoding(Encoding::UTF_8) : text.encode(Encoding::UTF_8)
      end

      private

      def lower(value, depth, &handle_of)
        raise WrongType, 'a value is nested too deeply, or contains itself' if depth > MAX_DEPTH

        case value
        when nil, true, false, Integer then value
        when Float then value.finite? ? value : { '$float' => FLOATS.key(value) || 'nan' }
        when String, Symbol then lower_text(value.to_s)
        when Array, Set then value.map { |item| lower(item, depth + 1, &handle_of) }
        when Hash then lower_pairs(value.map { |pair| pair.map { |item| lower(item, depth + 1, &handle_of) } })
        when Some then { '$some' => lower(value.value, depth + 1, &handle_of) }
        when HostObject then { '$object' => handle_of.call(value.value) }
        else { '$object' => handle_of.call(value) }
        end
      end

      def lower_text(text)
        return { '$bytes' => text.unpack1('H*') } if text.encoding == Encoding::BINARY

        text = utf8(text)
        text.valid_encoding? ? text : { '$string' => text.unpack1('H*') }
      end

      def lower_pairs(pairs)
        pairs.all? { |key, _| key.is_a?(String) && !key.start_with?('$') } ? pairs.to_h : { '$map' => pairs }
      end

      def revive(value, &object_of)
        return value.map { |item| revive(item, &object_of) } if value.is_a?(Array)
        return value unless value.is_a?(Hash)

        tag, content = value.first
        case tag
        when '$float' then FLOATS.fetch(content)
        when '$string' then [content].pack('H*').force_encoding(Encoding::UTF_8)
        when '$bytes' then [content].pack('H*')
        when '$map' then revive(content, &object_of).to_h
        when '$some' then Some.new(revive(content, &object_of))
        when '$object' then object_of.call(content)
        else value.transform_values { |item| revive(item, &object_of) }
        end
      end
    end
  end
end
