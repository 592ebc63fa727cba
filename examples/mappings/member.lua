-- A chat member becomes a contact. Bots and members who have left are skipped.
return function(member)
    if member.is_bot or member.deleted then
        return nil
    end
    local name = split_name(member.profile.real_name)
    return {
        email = lower(member.profile.email),
        firstName = name.first,
        lastName = join({ name.infix, name.last }, " "),
        phone = member.profile.phone or null,
    }
end
