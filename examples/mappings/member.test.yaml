# yaml-language-server: $schema=../../schemas/test.schema.json
mapping: member.lua
cases:
  - name: a member without a phone clears the contact's
    source: { profile: { real_name: Joris van der Berg, email: Joris@Example.com } }
    expect: { email: joris@example.com, firstName: Joris, lastName: van der Berg, phone: null }

  - name: a bot is skipped
    source: { is_bot: true }
    expect: null
